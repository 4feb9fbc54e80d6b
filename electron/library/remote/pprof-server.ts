/** A running program's pprof endpoints: its profile, and the names of its addresses. */
import { hex } from '../../engine/bytes/addresses.ts';
import type { ParsedLocation } from '../../engine/profile/import/parsed-profile.ts';
import { UserError } from '../../engine/support/errors.ts';
import { LIMITS } from '../../engine/support/limits.ts';
import { forSurface } from '../../engine/support/surface.ts';
import type { WorkOptions } from '../../engine/support/work.ts';
import { demangle } from '../../engine/symbols/names/demangle.ts';
import type { TlsFiles } from './certificates.ts';
import { DEFAULT_MAX_SIZE, DEFAULT_TIMEOUT } from './defaults.ts';
import { hasScheme, parseEndpoint, shownUrl, type Endpoint } from './endpoint.ts';
import { download, type Transfer } from './http.ts';

export interface FetchOptions extends TlsFiles {
  /** How long the server is to sample, whatever the address says. */
  seconds?: number;
  /** Seconds, beyond the time that the profile itself takes. */
  timeout?: number;
  /** Megabytes. */
  maxSize?: number;
}

/** How long Go and gperftools sample if the address does not say. */
const DEFAULT_PROFILE_SECONDS = 30;
const GO_CPU_PROFILE = '/debug/pprof/profile';
const ADDRESSES_A_BATCH = 500;
const NAMED_ADDRESS = /^[ \t]*(0x0*[0-9a-f]{1,16})[ \t]+(\S.*)$/gim;

export class PprofServer {
  readonly name: string;
  private readonly endpoint: Endpoint;
  private readonly limits: Transfer;

  constructor(
    address: string,
    {
      timeout = DEFAULT_TIMEOUT,
      maxSize = DEFAULT_MAX_SIZE,
      seconds,
      tlsCa,
      tlsCert,
      tlsKey,
    }: FetchOptions,
  ) {
    const { url } = (this.endpoint = parseEndpoint(address));
    if (!hasScheme(address) && url.pathname === '/') url.pathname = GO_CPU_PROFILE;
    if (seconds !== undefined) url.searchParams.set('seconds', String(Math.ceil(seconds)));
    this.name = shownUrl(this.endpoint.url);
    const byBrowser =
      'The window waits no longer and takes no more. Download it, and open the file.';
    const remedies = {
      time: forSurface({ command: 'Raise --timeout.', window: byBrowser }),
      size: forSurface({ command: 'Raise --max-size.', window: byBrowser }),
    };
    this.limits = {
      seconds: timeout,
      mostBytes: Math.round(maxSize * 1e6),
      remedies,
      tls: { tlsCa, tlsCert, tlsKey },
      identityRemedy: forSurface({
        command: 'Give one with --tls-cert and --tls-key.',
        window:
          'Fetch it with `unspool report --tls-cert FILE --tls-key FILE --format pprof`, and open the result.',
      }),
      sparesLoopback: true,
    };
  }

  async fetchProfile(write: (bytes: Buffer) => void, options: WorkOptions): Promise<void> {
    const { searchParams, pathname } = this.endpoint.url;
    const usual = /profile$/.test(pathname) ? DEFAULT_PROFILE_SECONDS : 0;
    const sampling = Math.max(0, Number(searchParams.get('seconds') ?? usual) || 0);
    const started = performance.now();
    const elapsed = (): number =>
      Math.min(1, (performance.now() - started) / 1000 / (sampling || 1));
    const ticker = setInterval(() => options.onProgress?.(elapsed()), 200);
    try {
      const seconds = this.limits.seconds + sampling;
      await download(this.endpoint, { ...this.limits, signal: options.signal, seconds }, write);
    } finally {
      clearInterval(ticker);
    }
  }

  private get symbolEndpoint(): Endpoint {
    const { url } = this.endpoint;
    const isPprof = /\/debug\/pprof\/|\/pprof\/\w+$/.test(url.pathname);
    return { ...this.endpoint, url: new URL(isPprof ? 'symbol' : 'symbolz', url) };
  }

  private async ask(addresses: bigint[], signal?: AbortSignal): Promise<Map<bigint, string>> {
    const pieces: Buffer[] = [];
    const { most: mostBytes, remedy } = LIMITS.symbolAnswer;
    const remedies = { ...this.limits.remedies, size: remedy };
    const transfer = {
      ...this.limits,
      mostBytes,
      remedies,
      signal,
      body: addresses.map(hex).join('+'),
    };
    await download(this.symbolEndpoint, transfer, (piece) => pieces.push(piece));
    const asked = new Set(addresses);
    const names = new Map<bigint, string>();
    for (const [, digits, text] of Buffer.concat(pieces).toString().matchAll(NAMED_ADDRESS)) {
      const [address, name] = [BigInt(digits), text.trim()];
      // gperftools answers with `??`, or with the address again, where it has no name.
      if (asked.has(address) && !/^(\?\?|0x[0-9a-f]+)$/i.test(name))
        names.set(address, demangle(name));
    }
    return names;
  }

  /** Gives these locations the names that the server has for them. */
  async fetchNames(locations: ParsedLocation[], options: WorkOptions): Promise<void> {
    const addresses = [...new Set(locations.flatMap(({ address }) => address || []))];
    const names = new Map<bigint | null, string>();
    try {
      for (let first = 0; first < addresses.length; first += ADDRESSES_A_BATCH) {
        const batch = addresses.slice(first, first + ADDRESSES_A_BATCH);
        for (const [address, name] of await this.ask(batch, options.signal))
          names.set(address, name);
        options.onProgress?.(first / addresses.length);
      }
    } finally {
      for (const location of locations) location.remoteName = names.get(location.address);
    }
    if (addresses.length > 0 && names.size === 0) {
      throw new UserError(`${shownUrl(this.symbolEndpoint.url)} has no name for any address.`);
    }
  }
}
