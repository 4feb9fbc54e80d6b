/** The one way in which Unspool reaches other machines. */
import { once } from 'node:events';
import type { ClientRequest, IncomingMessage } from 'node:http';
import { UserError } from '../../engine/support/errors.ts';
import { grouped } from '../../engine/support/text.ts';
import { Cancelled, type WorkOptions } from '../../engine/support/work.ts';
import { shownUrl, type Endpoint } from './endpoint.ts';
import { explain, proxyOf, proxyRemedy, send, throughProxy, type Sending } from './request.ts';

const MOST_REDIRECTS = 5;
const LONGEST_EXCUSE = 200;
/** These are for one server, and do not follow a redirect to another. */
const SECRET_HEADER = /^(authorization|cookie|host)$/i;
/** A server that drips less than this in the time allowed would never finish. */
const PART_BYTES = 100 << 10;

export interface Transfer extends WorkOptions, Sending {
  seconds: number;
  /** `seconds` limits each part of the answer, and not the whole, as suits a large file. */
  isPatient?: boolean;
  /** A limit on the whole, beside that. */
  whole?: { seconds: number; remedy: string };
  mostBytes: number;
  /** What lifts the two limits. */
  remedies: { time: string; size: string };
}

/** The fault is one file's, and the server may serve others. */
export class FileFault extends UserError {}

export function tooLarge(name: string, { mostBytes, remedies }: Transfer): FileFault {
  const limit = `the limit of ${grouped(mostBytes)} bytes`;
  return new FileFault(`${name} sends more than ${limit}.`, remedies.size);
}

function remedyFor(status: number, url: URL, proxy: URL | undefined): string | undefined {
  if (status === 404) return 'Check the address.';
  if (proxy === undefined) return undefined;
  if (status === 407)
    return `Give the proxy's user and password, as in ${proxy.protocol}//USER:PASSWORD@${proxy.host}.`;
  return [403, 502, 503, 504].includes(status) ? proxyRemedy(url) : undefined;
}

export class HttpError extends UserError {
  readonly status: number;

  constructor(url: URL, proxy: URL | undefined, status: number, excuse = '') {
    const name = shownUrl(url) + throughProxy(proxy);
    super(
      `${name} answered with status ${status}${excuse && `: "${excuse}"`}.`,
      remedyFor(status, url, proxy),
    );
    this.status = status;
  }
}

function withoutSecrets({ headers = {}, ...rest }: Sending): Sending {
  const kept = Object.entries(headers).filter(([name]) => !SECRET_HEADER.test(name));
  return { ...rest, headers: Object.fromEntries(kept) };
}

/** Go's server says in plain text why it refuses. */
async function excuseOf(response: IncomingMessage): Promise<string> {
  if (!response.headers['content-type']?.startsWith('text/plain')) return '';
  for await (const piece of response as AsyncIterable<Buffer>) {
    return piece.toString('utf8', 0, LONGEST_EXCUSE).trim();
  }
  return '';
}

function redirected(from: Endpoint, location: string): Endpoint {
  const url = new URL(location, from.url);
  if (url.protocol === 'https:' || url.protocol === from.url.protocol) {
    return { url, isInsecure: from.isInsecure && url.hostname === from.url.hostname };
  }
  throw new UserError(
    `${shownUrl(from.url)} redirects to ${shownUrl(url)}, which is less safe.`,
    'If you trust that address, give it instead.',
  );
}

const delayOf = (seconds: number): number => Math.min(1000 * seconds, 2 ** 31 - 1);

/** Hands the answer's bytes to `write` as they come. */
export async function download(
  endpoint: Endpoint,
  transfer: Transfer,
  write: (bytes: Buffer) => void,
): Promise<void> {
  const { signal, seconds, whole, mostBytes, remedies } = transfer;
  const name = shownUrl(endpoint.url);
  let request: ClientRequest | undefined;
  let proxy: URL | undefined;
  const interruption = new AbortController();
  const interrupt = (reason: UserError): void => interruption.abort(reason);
  const patience = { signal: interruption.signal, milliseconds: delayOf(seconds) };
  const cancel = (): void => interrupt(new Cancelled());
  const giveUp = (): void =>
    interrupt(new FileFault(`${name} takes over ${whole?.seconds} s in all.`, whole?.remedy));
  const wholeTimer = whole && setTimeout(giveUp, delayOf(whole.seconds));
  const timer = setTimeout(
    () =>
      interrupt(
        new UserError(`${name}${throughProxy(proxy)} timed out after ${seconds} s.`, remedies.time),
      ),
    delayOf(seconds),
  );
  signal?.addEventListener('abort', cancel);
  try {
    let response: IncomingMessage;
    for (let redirects = 0, at = endpoint; ; redirects++) {
      const sending = at.url.origin === endpoint.url.origin ? transfer : withoutSecrets(transfer);
      proxy = await proxyOf(at, sending);
      request = (await send(at, proxy, sending, patience)).on('error', () => undefined);
      // A switch of protocols ends the request with neither a response nor an error.
      request.on('upgrade', ({ statusCode = 0 }, socket) => {
        socket.destroy();
        interrupt(new HttpError(at.url, proxy, statusCode));
      });
      [response] = (await once(request, 'response', interruption)) as [IncomingMessage];
      const { statusCode = 0, headers } = response;
      if (statusCode === 200) break;
      if (statusCode >= 400 || !headers.location || redirects === MOST_REDIRECTS) {
        throw new HttpError(at.url, proxy, statusCode, await excuseOf(response));
      }
      request.destroy();
      at = redirected(at, headers.location);
    }
    const announced = Number(response.headers['content-length'] ?? 0);
    if (announced > mostBytes) throw tooLarge(name, transfer);
    let received = 0;
    let partEnd = PART_BYTES;
    for await (const piece of response as AsyncIterable<Buffer>) {
      if ((received += piece.length) > mostBytes) throw tooLarge(name, transfer);
      write(piece);
      if (transfer.isPatient && received >= partEnd) {
        partEnd = received + PART_BYTES;
        timer.refresh();
      }
      if (announced > 0) transfer.onProgress?.(received / announced);
    }
    interruption.signal.throwIfAborted();
  } catch (error) {
    throw explain(endpoint, proxy, transfer, interruption.signal.reason ?? error);
  } finally {
    clearTimeout(timer);
    clearTimeout(wholeTimer);
    signal?.removeEventListener('abort', cancel);
    request?.destroy();
  }
}
