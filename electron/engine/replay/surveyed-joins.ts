import { SeenEdges } from './call-edges.ts';
import { BLOCK, type Joins } from './joins.ts';
import { Neighbourhood, NOT_READ, type Join } from './neighbourhood.ts';
import type { Replay } from './replay.ts';
import { Surveyor, type KnownFrame, type Survey } from './sightings.ts';

/** Walks every sample around a cut stack, as any of them may bear on its later read. */
export class SurveyedJoins implements Joins {
  judgedEarlyAt = Infinity;
  private readonly replay: Replay;
  private readonly surveyor: Surveyor;
  private readonly blocks = new Map<number, Survey>();
  private readonly decided = new Map<number, Join>();

  constructor(replay: Replay) {
    this.replay = replay;
    this.surveyor = new Surveyor(replay);
  }

  private surveyOf(block: number): Survey {
    const survey = this.blocks.get(block) ?? {
      sightings: [],
      edges: new SeenEdges(this.surveyor.calls),
    };
    this.blocks.set(block, survey);
    const { sightings, edges } = survey;
    const end = Math.min(this.replay.sampleCount, (block + 1) * BLOCK);
    for (let index = block * BLOCK + sightings.length; index >= 0 && index < end; index++)
      sightings.push(this.surveyor.sight(index, edges));
    return survey;
  }

  private judgeBlock(block: number): void {
    for (const kept of this.blocks.keys()) if (Math.abs(kept - block) > 1) this.blocks.delete(kept);
    const [earlier, own, later] = [-1, 0, 1].map((step) => this.surveyOf(block + step));
    if (later.sightings.length < BLOCK)
      this.judgedEarlyAt = Math.min(this.judgedEarlyAt, this.replay.sampleCount);
    const period = 1e9 / this.replay.capture.start.frequency;
    const neighbourhood = new Neighbourhood(this.surveyor.calls, [earlier, own, later], period);
    for (const { index, cut } of own.sightings) {
      const join = cut && !this.decided.has(index) ? neighbourhood.judge(index) : undefined;
      if (join) this.decided.set(index, join);
    }
  }

  of(index: number): Join {
    if (!this.decided.has(index)) this.judgeBlock(Math.floor(index / BLOCK));
    return this.decided.get(index) ?? NOT_READ;
  }

  startUpOf(tid: number): KnownFrame[] {
    return this.surveyor.startUp.get(tid) ?? [];
  }
}
