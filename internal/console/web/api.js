// Calls to the console's server.

// localStorage belongs to one host and port, and new tabs share it.
const storageName = 'eksward-key';
let key = '';

function stored() {
  try {
    return localStorage.getItem(storageName) ?? '';
  } catch {
    return ''; // storage is turned off
  }
}

// signIn takes the key out of the address, and keeps it only if the server knows it:
// any site can link here with a wrong one.
export async function signIn() {
  const offered = location.hash.match(/^#key=(\w+)$/)?.[1];
  if (offered) history.replaceState(null, '', '#/clusters');
  let refusal;
  for (const candidate of new Set([offered, key, stored()].filter(Boolean))) {
    try {
      const about = await call('GET', 'about', undefined, candidate);
      key = candidate;
      try {
        localStorage.setItem(storageName, key);
      } catch {
        // The key then lasts until the page is reloaded.
      }
      return about;
    } catch (error) {
      refusal = error;
    }
  }
  throw refusal ?? Object.assign(new Error('This browser has no key.'), { status: 401 });
}

export const get = (path) => call('GET', path);
export const post = (path, body) => call('POST', path, JSON.stringify(body));

async function call(method, path, body, bearer = key) {
  let response;
  try {
    response = await fetch(`/api/${path}`, { method, body, credentials: 'omit', headers: { Authorization: `Bearer ${bearer}` } });
  } catch {
    throw new Error('eksward console does not answer. If it has ended, run it again and open its new link.');
  }
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({}));
  throw Object.assign(new Error(problem.detail ?? response.statusText), { status: response.status });
}
