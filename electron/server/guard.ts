/** Who may talk to the server. It can run commands, so the answer is: only its own page. */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

/** Any port, because an SSH tunnel may change it. Other names could be DNS rebinding. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;

/** Why a request is refused, if it is. */
export function checkOrigin({ host, origin }: IncomingHttpHeaders): string | undefined {
  if (host === undefined || !LOOPBACK_HOST.test(host)) return 'The Host is not this machine.';
  return origin === undefined || origin === `http://${host}` ? undefined : 'The Origin is foreign.';
}

export function hasToken(headers: IncomingHttpHeaders, url: URL, token: string): boolean {
  const given = headers.authorization?.replace(/^Bearer /, '') ?? url.searchParams.get('token');
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return given !== null && timingSafeEqual(digest(given), digest(token));
}
