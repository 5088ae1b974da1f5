-- The digests are those of RFC 1321, FIPS 180 and RFC 4231; the encodings those of RFC 4648.
assert(hash.md5("abc") == "900150983cd24fb0d6963f7d28e17f72")
assert(hash.sha1("abc") == "a9993e364706816aba3e25717850c26c9cd0d89d")
assert(hash.sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")
assert(hash.sha512("abc"):sub(1, 16) == "ddaf35a193617aba")
local question = "what do ya want for nothing?"
assert(hash.hmac("sha256", "Jefe", question) == "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843")
assert(base64.encode(hash.hmac("sha256", "Jefe", question, "raw")) == hash.hmac("sha256", "Jefe", question, "base64"))
assert(#hash.md5("", "raw") == 16)

local function fails(text, fn, ...)
  local ok, err = pcall(fn, ...)
  assert(not ok and tostring(err):find(text, 1, true), tostring(err))
end
fails("the first argument is", hash.hmac, "Jefe", question)
fails("text: got nil", hash.md5)
fails("at most 2", hash.md5, "a", "hex", 1)

assert(base64.encode("foob") == "Zm9vYg==" and base64.encode("\251\255", "url") == "-_8")
assert(base64.decode("Zm9v\r\nYg==") == "foob" and base64.decode("-_8") == "\251\255" and base64.decode("") == "")
fails("illegal base64", base64.decode, "Zm=9v")
fails("illegal base64", base64.decode, "a,b")
