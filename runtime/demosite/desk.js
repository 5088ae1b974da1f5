// The practice site's app.
const app = document.querySelector("#app");

/**
 * @param {string} tag
 * @param {object} properties
 * @returns {HTMLElement}
 */
function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/**
 * @param {Record<string, string | number>} query
 * @returns {Promise<{ books: { id: number, title: string, price: number }[], more: boolean }>}
 */
async function findBooks(query) {
  const reply = await fetch("api/books?" + new URLSearchParams(query), { headers: { Authorization: "Bearer " + localStorage.token } });
  return reply.json();
}

function showLogin() {
  app.innerHTML = `<form><label>User <input id="user" name="user"></label> <label>Password <input id="password" name="password" type="password"></label>
    <button>Log in</button> <p class="error"></p></form>`;
  app.firstChild.onsubmit = async (event) => {
    event.preventDefault();
    const { token, error } = await (await fetch("api/login", { method: "POST", body: new URLSearchParams(new FormData(event.target)) })).json();
    if (error) return app.querySelector(".error").replaceChildren(error);
    localStorage.token = token;
    show();
  };
}

function showSearch() {
  app.innerHTML = `<input id="q" placeholder="Title"> <ul></ul> <button class="more" hidden>More</button> <iframe id="hours" src="hours"></iframe>`;
  const [field, list, more] = app.children;
  const load = async (/** @type {number} */ from) => {
    const found = await findBooks({ q: field.value, from });
    if (from == 0) list.replaceChildren();
    for (const book of found.books) list.appendChild(make("li", { className: "book" })).append(make("a", { href: "#/book/" + book.id, textContent: book.title }));
    more.hidden = !found.more;
  };
  let typing;
  field.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(load, 200, 0);
  };
  more.onclick = () => load(list.children.length);
  load(0);
}

/** @param {string} id */
async function showBook(id) {
  const [book] = (await findBooks({ id })).books;
  app.replaceChildren(make("h2", { textContent: book?.title ?? "No such book" }), make("p", { className: "price", textContent: book?.price }));
}

function show() {
  if (!localStorage.token) showLogin();
  else if (location.hash.startsWith("#/book/")) showBook(location.hash.slice("#/book/".length));
  else showSearch();
}
addEventListener("hashchange", show);
show();
