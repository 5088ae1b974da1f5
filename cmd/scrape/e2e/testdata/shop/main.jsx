import { lazy, Suspense, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { HashRouter, Link, Route, Routes, useParams } from "react-router";
import { api } from "./api.js";

const Stock = lazy(() => import("./stock.jsx"));

function Login({ onToken }) {
  const [user, setUser] = useState("");
  const [password, setPassword] = useState("");
  async function submit(event) {
    event.preventDefault();
    const { token } = await api("login", { method: "POST", body: user + ":" + password });
    localStorage.setItem("token", token);
    onToken(token);
  }
  return (
    <form onSubmit={submit}>
      <input id="user" value={user} onChange={(event) => setUser(event.target.value)} />
      <input id="password" type="password" value={password} onChange={(event) => setPassword(event.target.value)} />
      <button>Log in</button>
    </form>
  );
}

function Search() {
  const [query, setQuery] = useState("");
  const [found, setFound] = useState({ names: [] });
  const [isLoading, setLoading] = useState(false);
  async function load(earlier) {
    setLoading(true);
    const { names, more } = await api(`search?q=${encodeURIComponent(query)}&from=${earlier.length}`);
    setFound({ names: [...earlier, ...names], more });
    setLoading(false);
  }
  useEffect(() => {
    const typing = setTimeout(() => query && load([]), 300);
    return () => clearTimeout(typing);
  }, [query]);
  return (
    <main>
      <input id="q" value={query} onChange={(event) => setQuery(event.target.value)} />
      <ul>{found.names.map((name) => <li key={name}><Link to={"/item/" + name}>{name}</Link></li>)}</ul>
      {found.more && <button className="more" disabled={isLoading} onClick={() => load(found.names)}>Load more</button>}
    </main>
  );
}

function Item() {
  const { name } = useParams();
  const [item, setItem] = useState();
  useEffect(() => void api("item/" + name).then(setItem), [name]);
  return item ? <h1>{item.title}</h1> : <p>Loading</p>;
}

function App() {
  const [token, setToken] = useState(localStorage.getItem("token"));
  if (!token) return <Login onToken={setToken} />;
  return (
    <HashRouter>
      <Link id="to-stock" to="/stock">Stock</Link>
      <Suspense fallback="Loading">
        <Routes>
          <Route path="/" element={<Search />} />
          <Route path="/item/:name" element={<Item />} />
          <Route path="/stock" element={<Stock />} />
        </Routes>
      </Suspense>
    </HashRouter>
  );
}

createRoot(document.getElementById("root")).render(<App />);
