package loginform

// Parts of words, in lower case and without spaces or punctuation, as markup.ContainsAny takes them.
const (
	loginWords = "login|logon|signin|signon|logmein|signmein|session|auth|connexion|connecter|identifi|anmeld|einlog|entrar|acceder|acceso|" +
		"acessar|ingres|iniciarses|accedi|entra|inloggen|zaloguj|logowanie|přihl|prihl|войти|вход|увійти|вхід|giriş|loggain|logginn|logind|" +
		"kirjaudu|belép|autentific|masuk|đăngnhập|σύνδεση|είσοδος|دخول|ورود|התחבר|เข้าสู่ระบบ|로그인|ログイン|登录|登入|登錄|登陆"
	registerWords = "regist|signup|create|join|subscribe|getstarted|newuser|newaccount|inscri|créer|erstellen|cadastr|criar|crear|iscri|" +
		"rejestr|załóż|регистр|реєстр|kayıt|üyeol|daftar|đăngký|εγγραφή|가입|新規|会員登録|注册|註冊|freetrial"
	recoveryWords = "forgot|lostpass|reset|recover|remind|change|update|delete|settings|newpass|vergessen|oubli|olvid|esquec|dimentic|vergeten|" +
		"przypomn|забыл|восстанов|忘"
	rememberWords = "remember|persist|autolog|keep|stay|cookie|savepass|permanent"
	consentWords  = "terms|agree|accept|newsletter|privacy|optin|tos"
	userWords     = "user|login|logon|mail|account|nick|member|uid|uname|usuario|utente|benutzer|pseudo|ident|log|name"
	passwordWords = "pass|pwd|senha|contrase|пароль|heslo|haslo"
	asideWords    = "captcha|search|query|keyword|verif|code|openid|otp|token|honeypot"
)
