import type { Page, Request, SampleInspection, SampleRow } from '../contract/contract.ts';
import { alignStacks } from '../engine/diagnose/align-stacks.ts';
import { Comparison } from '../engine/diagnose/compare/comparison.ts';
import { Judge } from '../engine/diagnose/compare/judge.ts';
import type { Capture } from '../engine/process/capture.ts';
import type { Profile } from '../engine/profile/model/profile.ts';
import { isProven } from '../engine/profile/model/proof.ts';
import { NO_PARENT } from '../engine/profile/model/stack-profile.ts';
import { verdictOf, type StackVerdict } from '../engine/profile/model/stack-verdict.ts';
import {
  SampleList,
  userFunctions,
  userNodes,
  type Judgement,
} from '../engine/profile/views/sample-list.ts';
import { Timeline, type TimelinePage } from '../engine/profile/views/timeline.ts';
import { explainSample } from '../engine/replay/explain.ts';
import type { Replay } from '../engine/replay/replay.ts';
import { SampleWalk } from '../engine/replay/sample-walk.ts';
import { readStackMemory } from '../engine/replay/stack-memory.ts';
import { finish } from '../engine/support/work.ts';
import { isComplete } from '../engine/unwind/stop-reasons.ts';
import type { UnwinderName } from '../engine/unwind/unwinders.ts';
import { derived, LruCache } from './lru-cache.ts';
import type { Session } from './session.ts';
import type { Tasks } from './tasks.ts';

type Walks = Pick<SampleInspection, 'tables' | 'pointers'>;
type ListQuery = Omit<Request<'listSamples'>, 'offset' | 'limit'>;

/** The page's questions about a capture's samples, one by one. */
export class SampleQueries {
  private readonly session: Session<Profile>;
  private readonly replay: Replay;
  private readonly capture: Capture;
  private readonly tasks: Tasks;
  private readonly comparisons = new LruCache<Promise<Comparison>>(4);
  private readonly judges = new Map<string, Promise<Judge>>();
  private readonly sampleLists = new LruCache<SampleList>(4);

  constructor(session: Session<Profile> & { replay: Replay }, tasks: Tasks) {
    this.session = session;
    this.replay = session.replay;
    this.capture = session.replay.capture;
    this.tasks = tasks;
  }

  /** It goes as far as the unwinding has, and so grows with a recording. */
  async compare({ against, within }: Request<'compareWalks'>): Promise<Comparison> {
    const tree = this.session.tree(within ?? { unwinder: 'auto' });
    const { filter, range, transforms } = tree.view;
    const isNarrowed = filter.length + transforms.length > 0 || range !== null;
    const comparison = await this.comparisons.get([against, isNarrowed && within], () =>
      Comparison.open(this.replay, against),
    );
    const limit = tree.profile.sampleCount;
    await this.tasks.run('Naming', tree.choose());
    const includes = (sample: number): boolean => tree.includes(sample);
    await this.tasks.run('Comparing', comparison.catchUp(limit, includes));
    return comparison;
  }

  /** The judgement of `compare`, one sample at a time. */
  private async judgeOf({
    tables,
    pointers,
  }: Record<keyof Walks, UnwinderName>): Promise<(index: number) => Judgement> {
    const key = `${tables} ${pointers}`;
    const opening = this.judges.get(key) ?? Judge.open(this.replay, tables, pointers);
    this.judges.set(key, opening);
    const judge = await opening;
    return (index) => judge.run(this.capture.sampleAt(index)).judgement;
  }

  private walked(index: number, unwinder: UnwinderName): SampleWalk {
    const walk = new SampleWalk(this.replay, unwinder);
    walk.runOn(this.capture.sampleAt(index));
    return walk;
  }

  private verdictOf(index: number, unwinder: UnwinderName): StackVerdict {
    const walk = this.walked(index, unwinder);
    return verdictOf(isComplete(walk.stop), isProven(walk));
  }

  private async listFor(query: ListQuery): Promise<SampleList> {
    const judge = await this.judgeOf(query);
    return this.sampleLists.get(
      { ...query, box: undefined },
      () => new SampleList({ ...query, tree: this.session.tree(query), judge }),
    );
  }

  async listSamples({ offset, limit, ...query }: Request<'listSamples'>): Promise<Page<SampleRow>> {
    const list = await this.listFor(query);
    await this.tasks.run('Listing samples', list.catchUp());
    return this.tasks.run('Listing samples', list.page(offset, limit));
  }

  async firstSample(query: ListQuery): Promise<SampleRow | undefined> {
    const list = await this.listFor(query);
    await this.tasks.run('Listing samples', list.catchUp(1));
    return finish(list.page(0, 1)).rows.at(0);
  }

  async listTracks(request: Request<'listTracks'>): Promise<TimelinePage> {
    const tree = await this.session.namedTree(request);
    return derived(tree.profile, 'timeline', () => new Timeline(tree.profile)).page(tree, request);
  }

  explain(request: Request<'inspectSample'>): Walks {
    const sample = this.capture.sampleAt(request.index);
    return {
      tables: explainSample(this.replay, sample, request.tables),
      pointers: explainSample(this.replay, sample, request.pointers),
    };
  }

  async inspect(request: Request<'inspectSample'>): Promise<SampleInspection> {
    const walks = this.explain(request);
    const judge = await this.judgeOf(request);
    return this.inspection(request, walks, judge(request.index));
  }

  private inspection(
    request: Request<'inspectSample'>,
    { tables, pointers }: Walks,
    judgement: Judgement,
  ): SampleInspection {
    const tree = this.session.tree(request);
    const isUnwound = request.index < tree.profile.sampleCount;
    const nodes = isUnwound ? userNodes(tree, request.index) : [];
    const moduleIds = [...tables.frames, ...pointers.frames].map((frame) => frame.moduleId);
    return {
      tables,
      pointers,
      alignment: alignStacks(pointers, tables, judgement),
      judgement,
      verdicts: {
        tables: this.verdictOf(request.index, request.tables),
        pointers: this.verdictOf(request.index, request.pointers),
      },
      memory: readStackMemory(this.replay, this.walked(request.index, request.tables).walked),
      nodes: nodes.map(([own = NO_PARENT]) => own),
      inlinedNodes: nodes.map((each) => each.slice(1)),
      functions: isUnwound ? userFunctions(tree, request.index) : [],
      binaries: Object.fromEntries(
        moduleIds.map((id) => [id, this.session.handleOf(id) ?? undefined]),
      ),
    };
  }
}
