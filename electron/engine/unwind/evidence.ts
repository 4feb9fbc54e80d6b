/** What a step rests on, where that is no table. */
export interface Evidence {
  /** The frame's decision, as its explanation words it. */
  sentence: string;
  /** For a step that applies no row, or applies one to words that are not the sample's own. */
  method?: 'kernel-fp' | 'inferred' | 'joined' | 'runtime';
  /** The runtime itself describes the frame, so the step is no guess. */
  isProven?: true;
  /** What is known to be wrong with the step's result. */
  warning?: string;
}
