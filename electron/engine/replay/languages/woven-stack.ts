import type { Capture } from '../../process/capture.ts';
import { orFault, RuntimeFault, type GapCode } from '../../process/runtime/faults.ts';
import type { TargetMemory } from '../../process/runtime/target-memory.ts';
import type { Sample } from '../../process/samples/sample.ts';
import { firstFrame } from '../../unwind/frame-list.ts';
import type { Language, Loom, Place, Reason } from '../../unwind/language.ts';
import type { Site, Sites } from '../../unwind/sites.ts';
import type { Walk } from '../../unwind/walk.ts';
import type { GapTally, LanguageGap } from './gap-tally.ts';
import type { ProcessLanguage } from './process-languages.ts';

export interface WovenFrame {
  site: Site;
  /** The walk's frame that it is, runs inside, or stands for. */
  native: number;
  /** Absent for a frame of the walk's own. */
  runtime?: { of: ProcessLanguage; reason: Reason; isInside: boolean };
}

interface Shared {
  capture: Capture;
  sites: Sites;
  gaps: GapTally;
  /** By the native site that each stands for. */
  placeSites: WeakMap<Place, Map<Site | null, Site>>;
}

const UNREAD: Place = { script: '[unread]', frames: [] };

/** A walk's frames with those of its process's languages among them. One serves sample after sample. */
export class WovenStack implements Loom {
  /** Leaf first. Empty where the walk's own frames are all. */
  frames: WovenFrame[] = [];
  gap: (LanguageGap & { language: string }) | undefined;
  time = 0;
  instant: TargetMemory | undefined;
  private readonly shared: Shared;
  private readonly walk: Walk;
  private current!: ProcessLanguage;
  private added: WovenFrame[] = [];
  private ownGap: LanguageGap | undefined;

  constructor(shared: Shared, walk: Walk) {
    [this.shared, this.walk] = [shared, walk];
  }

  weave(sample: Sample, languages: readonly ProcessLanguage[]): void {
    this.gap = undefined;
    if (this.frames.length > 0) this.frames = [];
    if (languages.length === 0 || this.walk.depth === 0) return;
    [this.time, this.added] = [sample.time, []];
    for (const each of languages) this.addLanguage(sample, each);
    if (this.added.length > 0) this.merge();
  }

  private addLanguage(sample: Sample, of: ProcessLanguage): void {
    const { walk, added, shared } = this;
    const { language, weaver, layout } = (this.current = of);
    const before = added.length;
    this.ownGap = undefined;
    const isReadable = of.isReadableIn(shared.capture);
    if (isReadable) this.markMachinery(of);
    const fault = orFault(() => {
      if (weaver instanceof RuntimeFault) return weaver;
      this.instant = of.instantOf(sample, shared.capture.arch);
      if (weaver && (this.instant || !language.needsInstant)) weaver.weave(walk, this);
      else if (this.firstHost >= 0) return of.lackIn(sample, shared.capture);
      return undefined;
    });
    if (fault) {
      added.length = before;
      this.noteGap(fault.code, fault.message);
      const host = isReadable ? this.firstHost : -1;
      if (host >= 0) this.addInside(host, UNREAD, () => fault.message);
    }
    this.count(sample, added.length > before, layout);
  }

  /** The innermost; -1 if there is none. */
  private get firstHost(): number {
    const { isHost } = this.current.language;
    return isHost ? firstFrame(this.walk, isHost) : -1;
  }

  private count(sample: Sample, hasFrames: boolean, layout: ProcessLanguage['layout']): void {
    const { ownGap, current } = this;
    if (ownGap) this.gap ??= { ...ownGap, language: current.language.title };
    if (ownGap || hasFrames) this.shared.gaps.add(sample.index, current.language, layout, ownGap);
  }

  private markMachinery({ kept, language }: ProcessLanguage): void {
    const { frames, depth } = this.walk;
    for (let frame = 0; kept && frame < depth; frame++) {
      const site = frames[frame];
      if (site.module === kept.module || language.isMachinery?.(site)) site.isMachinery = true;
      else if (language.ownsGeneratedCode && site.module.kind === 'anonymous' && !site.symbol)
        site.isMachinery = true;
    }
  }

  private siteOf(place: Place, standsFor: Site | null, { mark, title }: Language): Site {
    const { capture, sites, placeSites } = this.shared;
    const known = placeSites.get(place) ?? new Map<Site | null, Site>();
    let site = known.get(standsFor);
    if (site) return site;
    const isNamed = Boolean(place.frames.at(-1)?.function);
    const frames = isNamed
      ? place.frames
      : [{ function: `[unnamed ${title}]`, file: null, line: null }];
    const recordedAt = Date.parse(capture.start.startedAt) || undefined;
    const module = capture.modules.script(
      place.script,
      isNamed && !place.isMachinery ? mark : '',
      recordedAt,
    );
    if (place.text) module.texts.add(place.text);
    site = sites.at(module, module.offsetOf(frames, standsFor?.id ?? -1), false);
    site.standsFor = standsFor;
    site.isMachinery = place.isMachinery ?? false;
    placeSites.set(place, known.set(standsFor, site));
    return site;
  }

  private add(native: number, place: Place, reason: Reason, isInside: boolean): void {
    const of = this.current;
    const site = this.siteOf(place, isInside ? null : this.walk.frames[native], of.language);
    this.added.push({ site, native, runtime: { of, reason, isInside } });
  }

  addInside(native: number, place: Place, reason: Reason): void {
    this.add(native, place, reason, true);
  }

  addInstead(native: number, place: Place, reason: Reason): void {
    this.add(native, place, reason, false);
  }

  noteGap(code: GapCode, message: string): void {
    this.ownGap ??= { code, message };
  }

  private merge(): void {
    const { frames, walk } = this;
    const added = this.added.sort((a, b) => a.native - b.native);
    for (let native = 0, next = 0; native <= walk.depth; native++) {
      let own = native < walk.depth ? ({ site: walk.frames[native], native } as WovenFrame) : null;
      for (; next < added.length && added[next].native === native; next++) {
        if (!added[next].runtime?.isInside) own = added[next];
        else if (own && !own.runtime) own.site = this.shared.sites.hostAt(walk.frames[native]);
        if (own !== added[next]) frames.push(added[next]);
      }
      if (own) frames.push(own);
    }
  }
}
