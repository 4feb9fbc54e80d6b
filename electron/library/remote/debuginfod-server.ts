/** One debuginfod server, or a folder that is laid out like one. */
import { createReadStream, existsSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { attempt, errorCode, errorText, UserError } from '../../engine/support/errors.ts';
import { OutputFile } from '../../engine/support/output-file.ts';
import { Cancelled, type WorkOptions } from '../../engine/support/work.ts';
import type { DebuginfodSettings } from './debuginfod-settings.ts';
import { parseEndpoint, shownUrl } from './endpoint.ts';
import { FileFault, download, HttpError, tooLarge, type Transfer } from './http.ts';
import { Truncated } from './request.ts';

const isFolder = (url: string): boolean => /^file:/i.test(url);

const mayPass = (error: unknown): boolean =>
  error instanceof Truncated || (error instanceof HttpError && error.status >= 500);

/** False if there is no such file. */
async function copy(url: string, transfer: Transfer, file: OutputFile): Promise<boolean> {
  try {
    const path = fileURLToPath(url);
    const status = statSync(path);
    if (!status.isFile()) return false;
    if (status.size > transfer.mostBytes) throw tooLarge(url, transfer);
    for await (const bytes of createReadStream(path) as AsyncIterable<Buffer>) {
      if (transfer.signal?.aborted) throw new Cancelled();
      file.write(bytes);
    }
    return true;
  } catch (error) {
    if (error instanceof UserError) throw error;
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return false;
    throw new FileFault(`Cannot read ${url}: ${errorText(error)}.`);
  }
}

export class DebuginfodServer {
  /** One that cannot be reached is not waited for again. */
  hasFailed = false;
  private readonly address: string;
  private readonly prefix: string;
  private readonly settings: DebuginfodSettings;

  constructor(address: string, settings: DebuginfodSettings) {
    this.address = address;
    this.prefix = `${address.replace(/\/+$/, '')}/buildid/`;
    this.settings = settings;
  }

  placeOf(route: string): string {
    const url = this.prefix + route;
    return attempt(() => shownUrl(parseEndpoint(url).url)) ?? url;
  }

  private async saveOnce(url: string, path: string, transfer: Transfer): Promise<boolean> {
    const file = new OutputFile(path, 0o600, { isCached: true });
    try {
      if (!isFolder(url))
        await download(parseEndpoint(url), transfer, (bytes) => file.write(bytes));
      else if (!(await copy(url, transfer, file))) return false;
      file.publish();
      return true;
    } finally {
      file.close();
    }
  }

  private checkAddress(): void {
    const { address } = this;
    if (address.startsWith('/'))
      throw new UserError(`${address} is a path, and no server.`, `Write it as file://${address}.`);
    if (!isFolder(this.prefix) || (URL.canParse(this.prefix) && existsSync(new URL(this.prefix))))
      return;
    throw new UserError(
      `There is no folder ${this.prefix}.`,
      'Write it as file:///PATH, where PATH holds buildid.',
    );
  }

  /** False if it does not have the file. */
  async save(route: string, path: string, options: WorkOptions): Promise<boolean> {
    const { transfer, retries } = this.settings;
    for (let left = retries; ; left--) {
      try {
        this.checkAddress();
        return await this.saveOnce(this.prefix + route, path, { ...transfer, ...options });
      } catch (error) {
        if (error instanceof HttpError && error.status === 404) return false;
        if (left > 0 && mayPass(error)) continue;
        this.hasFailed = ![HttpError, FileFault, Cancelled].some((kind) => error instanceof kind);
        throw error;
      }
    }
  }
}
