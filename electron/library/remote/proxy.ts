/** The proxy that the environment names for an address, as curl and Go choose it. */
import type { Agent } from 'node:http';
import { BlockList, isIP } from 'node:net';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import { SocksProxyAgent } from 'socks-proxy-agent';
import { UserError } from '../../engine/support/errors.ts';

/** When to stop waiting. */
export interface Patience {
  signal: AbortSignal;
  milliseconds: number;
}

const PROXY_SCHEMES = /^(https?|socks(4a?|5h?)?):$/;
const LOOPBACK = ['localhost', '127.0.0.0/8', '::1'];

function isWithin(host: string, entry: string): boolean {
  const [network, bits] = entry.split('/');
  if (isIP(network) === 0) return `.${host}`.endsWith(`.${entry.replace(/^\./, '')}`);
  const [family, longest] =
    isIP(network) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const length = entry.includes('/') ? Number(bits) : longest;
  if (!Number.isInteger(length) || length < 0 || length > longest) return false;
  const list = new BlockList();
  list.addSubnet(network, length, family);
  return isIP(host) === isIP(network) && list.check(host, family);
}

/** Both read more into `no_proxy` than the library does: a name covers those below it, and a range its addresses. */
function isExempt({ hostname }: URL, sparesLoopback: boolean): boolean {
  const { no_proxy, NO_PROXY } = process.env;
  const entries = (no_proxy || NO_PROXY || '').toLowerCase().match(/[^,\s]+/g) ?? [];
  const host = hostname.replace(/^\[|\]$/g, '');
  return [...entries, ...(sparesLoopback ? LOOPBACK : [])].some((entry) => isWithin(host, entry));
}

export function proxyFor(url: URL, sparesLoopback: boolean): URL | undefined {
  const named = isExempt(url, sparesLoopback) ? '' : getProxyForUrl(url.href);
  if (named === '') return undefined;
  // The library gives a proxy that has no scheme the address's own, and the others take it for http.
  const bare = named.replace(/^https:\/\//, '');
  const text =
    Object.values(process.env).includes(bare) && !bare.includes('://') ? `http://${bare}` : named;
  // After a / or # in a password, its start would be taken for the host, and be shown.
  const isValid = URL.canParse(text) && !/%(?![\da-f]{2})|:\/\/.*[/?#].*@/i.test(text);
  if (isValid && PROXY_SCHEMES.test(new URL(text).protocol)) return new URL(text);
  throw new UserError(
    `The proxy in ${url.protocol.slice(0, -1)}_proxy or all_proxy is not a valid address.`,
    'Write it as http://HOST:PORT or socks5://HOST:PORT. In a password, write % as %25, # as %23, / as %2F and ? as %3F.',
  );
}

/** `ca` serves for a proxy that itself speaks https. */
export function agentFor(
  proxy: URL,
  url: URL,
  { signal, milliseconds }: Patience,
  ca?: string[],
): Agent {
  // This one takes no signal, and would keep the process alive.
  if (proxy.protocol.startsWith('socks'))
    return new SocksProxyAgent(proxy, { timeout: milliseconds });
  const options = { signal, ca };
  return url.protocol === 'https:'
    ? new HttpsProxyAgent(proxy, options)
    : new HttpProxyAgent(proxy, options);
}
