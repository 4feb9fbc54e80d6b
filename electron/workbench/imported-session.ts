import type { Module } from '../engine/process/modules/module.ts';
import type { ImportedProfile } from '../engine/profile/import/imported-profile.ts';
import type { UnwinderName } from '../engine/unwind/unwinders.ts';
import { Session, type SessionHost, type SessionStatus } from './session.ts';

/** A profile that another tool has unwound. */
export class ImportedSession extends Session<ImportedProfile> {
  private readonly imported: ImportedProfile;

  constructor(imported: ImportedProfile, host: SessionHost) {
    super(host);
    this.imported = imported;
  }

  get modules(): Module[] {
    return this.imported.modules;
  }

  get neededModules(): Module[] {
    return this.imported.neededModules;
  }

  protected get unwinders(): UnwinderName[] {
    return ['auto'];
  }

  profile(): ImportedProfile {
    return this.imported;
  }

  protected async finishUnwinding(): Promise<void> {}

  status(): SessionStatus {
    const { imported } = this;
    return {
      id: this.id,
      revision: 0,
      importedAs: imported.parsed.format,
      sampleTypes: imported.sampleTypes,
      isSnapshot: false,
      hasStates: false,
      isWaiting: false,
      unreadLanguage: null,
      defaultSampleType: imported.sampleTypes[imported.defaultType].name,
      isRecording: false,
      pid: 0,
      command: '',
      samples: imported.sampleCount,
      unwound: imported.sampleCount,
      lost: 0,
      endReason: null,
      recordedAt: Number(imported.facts.timeNanos ?? 0) / 1e6 || null,
      hasKernelChains: false,
      warnings: imported.warnings(),
    };
  }

  close(): void {
    this.host.calls.closeAfterward(() => this.imported.close());
  }
}
