// The token arrives in the fragment. It moves to the tab's storage, to stay out of bookmarks and screenshots.
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    sessionStorage.setItem("token", token);
    history.replaceState(null, "", location.pathname);
  }
}

async function request(path, options) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const response = await fetch(`api/queries${path}`, { ...options, headers }).catch(() => {
    throw new Error("the engine does not answer: it may have ended");
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response;
}

const at = (key) => `/${encodeURIComponent(key)}`;

export const list = async () => (await request("")).json();
export const cancel = (key) => request(`${at(key)}/cancel`, { method: "POST" });

export async function profile(key) {
  const empty = { operators: [], stages: [], spans: [], memory: [], failures: [], bad_rows: [] };
  return { ...empty, ...(await (await request(at(key))).json()) };
}

export async function upload(file) {
  const response = await request(`?file=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
  return (await response.json()).key;
}

export async function download(key, route, name) {
  const href = URL.createObjectURL(await (await request(at(key) + route)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
