import { isAnonymous, withoutDeletedMark } from '../../linux/mapped-paths.ts';
import type { EventOf } from '../../process/samples/events.ts';

export type Identity = Omit<EventOf<'file'>, 'type' | 'id' | 'path'>;

/** Numbers the binaries that an import names. None is opened until a stack reaches it. */
export class ImportedFiles {
  private readonly byIdentity = new Map<string, EventOf<'file'>>();

  get events(): EventOf<'file'>[] {
    return [...this.byIdentity.values()];
  }

  /** Undefined for memory that holds generated code. */
  idOf(mappedPath: string, identity: Identity): number | undefined {
    if (identity.buildId === null && isAnonymous(mappedPath)) return undefined;
    const path = withoutDeletedMark(mappedPath);
    const key = `${identity.buildId} ${identity.layout} ${identity.kernelRelease} ${identity.untouched?.inode} ${path}`;
    const known = this.byIdentity.get(key);
    if (known) return known.id;
    const id = this.byIdentity.size;
    this.byIdentity.set(key, { type: 'file', id, path, ...identity });
    return id;
  }
}
