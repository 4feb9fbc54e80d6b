/**
 * All that the user has chosen to see, as one value. It holds nothing that belongs to one reading of
 * a profile, so it outlasts a renaming, a swap, a recording's growth and a reload. Panes are derived
 * from it, and it changes only by the functions of `changes.ts`, which only a user's action calls.
 */
import type {
  BinaryHandle,
  FrameChoice,
  Hex,
  Request,
  SampleType,
  TableSource,
  TimeRange,
  Transform,
  UnwinderName,
} from '../../electron/contract/contract.ts';

export type Label = [key: string, value: string];
export type Side = 'tables' | 'pointers';
export type GraphName = 'flame' | 'changes' | 'walks';
type SampleQuery = Request<'listSamples'>;

/** The filters that mean nothing in another run: its seconds, and the ids of its processes and threads. */
export interface RunFilters {
  labels: Label[];
  range?: TimeRange;
}

export interface PickedBox {
  box: number;
  /** As it was shown. The engine knows what it has been called since. */
  function: string;
}

export interface PickedFrame {
  inputId: number;
  sample: number;
  side: Side;
  /** Counted from the leaf. */
  depth: number;
}

export interface Place {
  binary: BinaryHandle | null;
  /** For a module that was picked as such, which may have no binary. */
  modulePath?: string;
  address: Hex | null;
  /** One table of the binary; if undefined, the unwinder's choice among them. */
  source?: TableSource;
  /** Bytes of the file for the hex view, in place of the code at the address. */
  bytes?: { offset: number; size: number };
}

/** Each part that is absent follows from those before it: a box has a first sample, a frame an address. */
export interface Selection {
  box?: PickedBox;
  /** The function among whose callers or callees the box was picked. */
  neighbourOf?: PickedBox;
  frame?: PickedFrame;
  /** Which of the frame's functions, counted from the innermost that is inlined there. */
  inlineDepth?: number;
  place?: Place;
}

export interface ViewValue {
  unwinder: UnwinderName;
  tables: SampleQuery['tables'];
  pointers: SampleQuery['pointers'];
  /** The profile's default, if undefined. */
  sampleType?: SampleType;
  inline: boolean;
  /** All, if undefined. */
  frames?: FrameChoice;
  groupBy: string | null;
  labels: Label[];
  /** By `inputId`. */
  runs: Partial<Record<number, RunFilters>>;
  transforms: Transform[];
  /** Which samples the Samples pane lists. */
  listed: SampleQuery['filter'];
  zoom: Partial<Record<GraphName, number>>;
  selection: Selection;
}

export function freshView(inline: boolean): ViewValue {
  return {
    unwinder: 'auto',
    tables: 'auto',
    pointers: 'fp',
    inline,
    groupBy: null,
    labels: [],
    runs: {},
    transforms: [],
    listed: 'all',
    zoom: {},
    selection: {},
  };
}

export function filtersOf(view: ViewValue, inputId: number | undefined): RunFilters {
  return view.runs[inputId ?? -1] ?? { labels: [] };
}
