/** One request, sent directly or through a proxy, and what its failure means. */
import type { ClientRequest } from 'node:http';
import { errorText, UserError } from '../../engine/support/errors.ts';
import type { TlsFiles } from './certificates.ts';
import { shownUrl, type Endpoint } from './endpoint.ts';
import type { Patience } from './proxy.ts';

export interface Sending {
  /** Sent with POST. */
  body?: string;
  headers?: Record<string, string>;
  tls?: TlsFiles;
  /** How to give the server a certificate, where there is a way. */
  identityRemedy?: string;
  /** It goes to this machine directly, whatever proxy is named. Go does so, and curl does not. */
  sparesLoopback?: boolean;
}

/** The connection ended early, which another try may not repeat. */
export class Truncated extends UserError {}

/** The libraries are slow to load, and few users have a proxy. */
export async function proxyOf({ url }: Endpoint, sending: Sending): Promise<URL | undefined> {
  if (!Object.keys(process.env).some((name) => /^(https?|all)_proxy$/i.test(name)))
    return undefined;
  return (await import('./proxy.ts')).proxyFor(url, sending.sparesLoopback === true);
}

export async function send(
  { url, isInsecure }: Endpoint,
  proxy: URL | undefined,
  { body, headers, tls = {} }: Sending,
  patience: Patience,
): Promise<ClientRequest> {
  const isSecure = url.protocol === 'https:';
  const { request } = await (isSecure ? import('node:https') : import('node:http'));
  const trust = isSecure || proxy?.protocol === 'https:' ? await import('./certificates.ts') : null;
  const ca = proxy?.protocol === 'https:' ? trust?.authorities() : undefined;
  const options = {
    method: body === undefined ? 'GET' : 'POST',
    // Were it sent as a form, a server would read each + as a space.
    headers:
      body === undefined ? headers : { ...headers, 'Content-Type': 'application/octet-stream' },
    rejectUnauthorized: !isInsecure,
    secureContext: isSecure ? trust?.secureContextOf(tls) : undefined,
    agent: proxy ? (await import('./proxy.ts')).agentFor(proxy, url, patience, ca) : false,
    signal: patience.signal,
  };
  return request(url, options).end(body);
}

export function throughProxy(proxy: URL | undefined): string {
  return proxy ? ` through the proxy ${proxy.protocol}//${proxy.host}` : '';
}

export const proxyRemedy = ({ hostname }: URL): string =>
  `Check the proxy, or add ${hostname} to no_proxy to go without it.`;

function forUntrusted(
  { isInsecure }: Endpoint,
  proxy: URL | undefined,
  tls: TlsFiles = {},
): string {
  const forProxy = "name the proxy's authority in NODE_EXTRA_CA_CERTS";
  if (isInsecure) return `It is the proxy's, so ${forProxy}.`;
  const authority = tls.tlsCa
    ? `Put its authority in ${tls.tlsCa}`
    : 'Name its authority in NODE_EXTRA_CA_CERTS';
  const mayBeProxy = proxy?.protocol === 'https:' ? ` If it is the proxy's, ${forProxy}.` : '';
  return `${authority}, or write https+insecure:// to go without the check.${mayBeProxy}`;
}

export function explain(
  endpoint: Endpoint,
  proxy: URL | undefined,
  { tls, identityRemedy }: Sending,
  error: unknown,
): UserError {
  if (error instanceof UserError) return error;
  const { url, isInsecure } = endpoint;
  const cause = error instanceof AggregateError ? (error.errors[0] as unknown) : error;
  const code = cause instanceof Error && 'code' in cause ? String(cause.code) : '';
  const name = shownUrl(url) + throughProxy(proxy);
  if (/ALERT_(CERTIFICATE_|BAD_CERT|UNKNOWN_CA)/.test(code))
    return new UserError(
      `Cannot fetch ${name}: it wants a client's certificate that it trusts.`,
      identityRemedy,
    );
  const failure = `Cannot fetch ${name}: ${errorText(cause).trim().replace(/\.$/, '')}.`;
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID' || code === 'CERT_HAS_EXPIRED')
    return new UserError(
      failure,
      isInsecure ? proxyRemedy(url) : 'Write https+insecure:// to go without the check.',
    );
  if (/CERT|UNABLE_TO_VERIFY/.test(code))
    return new UserError(
      `${failure} Its certificate is not trusted.`,
      forUntrusted(endpoint, proxy, tls),
    );
  if (code === 'EPROTO' && proxy?.protocol !== 'https:')
    return new UserError(failure, 'If the server does not speak https, write http://.');
  if (code === 'ECONNRESET') {
    return new Truncated(
      `${name} closed the connection, so its answer is truncated.`,
      url.protocol === 'http:'
        ? 'Try again, or write https:// if the server speaks that.'
        : 'Try again.',
    );
  }
  return new UserError(
    failure,
    proxy ? proxyRemedy(url) : 'Check the address, and that the server is running.',
  );
}
