// Talks to the server. Addresses are relative, so they carry the token.

export const session = { clinician: sessionStorage.getItem("clinician") ?? "" };

export async function request(path, { method = "GET", body, headers } = {}) {
  let response;
  try {
    headers = { "X-Clinician": encodeURIComponent(session.clinician), ...headers };
    response = await fetch(`api/${path}`, { method, body, headers });
  } catch {
    throw new Error("The server has stopped. All that was saved is kept: run ascharted review again.");
  }
  if (response.ok) return response;
  const { error } = await response.json();
  throw Object.assign(new Error(error ?? "That could not be done."), { stale: response.status === 409 });
}

export const get = async (path) => (await request(path)).json();

// `seen` is the hash of the draft on show. The server refuses a change to any other.
export async function post(path, value = {}, seen = "") {
  return (await request(path, { method: "POST", body: JSON.stringify(value), headers: { "X-Seen": seen } })).json();
}
