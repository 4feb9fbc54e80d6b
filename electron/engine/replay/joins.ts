import { SeenEdges } from './call-edges.ts';
import { Neighbourhood, type Join } from './neighbourhood.ts';
import type { Replay } from './replay.ts';
import { Surveyor, type KnownFrame, type Survey } from './sightings.ts';

/** A sample is judged among those of its own block and of the two beside it. */
const BLOCK = 1024;
export const SURVEY_REACH = 2 * BLOCK;
export const NOT_READ: Join = { kind: 'declined', reason: 'not-read' };

/** For the walks over one capture. A sample is judged once, so all views of it agree. */
export class Joins {
  /** The fewest samples that the capture had when one was judged without all its neighbours. */
  judgedEarlyAt = Infinity;
  private readonly replay: Replay;
  private readonly surveyor: Surveyor;
  private readonly blocks = new Map<number, Survey>();
  private readonly decided = new Map<number, Join>();
  private last: { own: Survey; neighbourhood: Neighbourhood } | undefined;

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
    const first = block * BLOCK + survey.sightings.length;
    const end = Math.min(this.replay.sampleCount, (block + 1) * BLOCK);
    if (first >= 0 && first < end) this.surveyor.sightAll(first, end, survey);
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
    this.last = { own, neighbourhood };
  }

  private judgeSketch(index: number): Join | undefined {
    if (this.last === undefined) return undefined;
    const { own, neighbourhood } = this.last;
    const sighting = own.sightings.at(index % BLOCK);
    if (sighting?.index !== index || !sighting.isSketch) return undefined;
    if (!neighbourhood.isBetweenWhole(index)) return NOT_READ;
    sighting.cut ??= this.surveyor.cutOfSketch(index);
    return neighbourhood.judge(index);
  }

  /** For a sample that a batch has found to be cut. */
  noteCut(index: number, tid: number): void {
    this.surveyor.noteCut(index, tid);
  }

  /** For an answer that is known already, as from `WholeTurns`. It spares a survey. */
  settle(index: number, join: Join): void {
    this.decided.set(index, join);
  }

  /** For a sample whose stack is cut. */
  of(index: number): Join {
    const known = (): Join | undefined => this.decided.get(index) ?? this.judgeSketch(index);
    const join = known();
    if (join) return join;
    this.judgeBlock(Math.floor(index / BLOCK));
    return known() ?? NOT_READ;
  }

  startUpOf(tid: number): KnownFrame[] {
    return this.surveyor.startUp.get(tid) ?? [];
  }
}
