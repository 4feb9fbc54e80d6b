import type {
  DesktopBridge,
  Method,
  Reply,
  Request,
  Responses,
} from '../../electron/api/contract.ts';

declare global {
  interface Window {
    unspool?: DesktopBridge;
  }
}

/** Present in the Electron window; in a browser, calls go to the server that sent the page. */
export const desktop = window.unspool;

const token = new URLSearchParams(location.search).get('token') ?? '';

async function post(path: string, body: BodyInit): Promise<Reply> {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(path, { method: 'POST', headers, body }).catch(() => undefined);
  if (response === undefined) {
    return { ok: false, error: 'The engine does not answer. Is `unspool serve` still running?' };
  }
  return response.ok
    ? ((await response.json()) as Reply)
    : { ok: false, error: await response.text() };
}

function unwrap<T>(reply: Reply): T {
  if (reply.ok) return reply.value as T;
  throw new Error(reply.error);
}

export async function call<M extends Method>(
  method: M,
  request: Request<M>,
): Promise<Responses[M]> {
  const json = JSON.stringify(request);
  // Through JSON in both cases, since Vue's proxies cannot be cloned for IPC.
  return unwrap(await (desktop?.call(method, JSON.parse(json)) ?? post(`api/${method}`, json)));
}

export async function openDropped(file: File): Promise<Responses['openFile']> {
  if (desktop) return call('openFile', { path: desktop.pathOf(file) });
  return unwrap(await post(`drop?name=${encodeURIComponent(file.name)}`, file));
}
