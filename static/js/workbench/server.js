// Requests to the server. Each ends as { outcome, body } and never throws.
import { setup } from "./page.js";

const TIMEOUT_MS = 20_000;
const OUTCOMES = { 200: "ok", 400: "refused", 403: "signedOut", 404: "gone", 409: "conflict", 413: "refused", 503: "unreachable" };

// Read each time, because signing in again changes it.
export function csrfToken() {
  const cookie = document.cookie.split("; ").find((pair) => pair.startsWith(`${setup.csrfCookie}=`));
  return cookie?.split("=")[1] ?? "";
}

export async function request(method, path, body, options = {}) {
  try {
    const response = await fetch(path, {
      method,
      body: body && JSON.stringify(body),
      headers: { Accept: "application/json", "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...options,
    });
    if (response.type === "opaqueredirect") return { outcome: "signedOut" };
    const outcome = OUTCOMES[response.status];
    return outcome ? { outcome, body: await response.json() } : { outcome: "unreachable" };
  } catch {
    return { outcome: "unreachable" };
  }
}
