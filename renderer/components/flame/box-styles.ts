/** Ways to colour a flame graph. Each says in the label too what its colour says. */
import type {
  Change,
  FlameBox,
  StepMethod,
  TrustedBox,
} from '../../../electron/contract/contract.ts';

export interface BoxStyle<Box = FlameBox> {
  fill(box: Box, isDark: boolean): string;
  /** Goes before the name. */
  mark?(box: Box): string;
  /** Goes after it, where there is room. */
  note?(box: Box): string;
}

/** Hue and saturation. */
type Tint = [number, number];

const RED: Tint = [0, 80];
const AMBER: Tint = [42, 95];
const GREY: Tint = [215, 10];
const GREEN: Tint = [135, 45];
const LABEL: Tint = [228, 45];

/** Red is kept for broken stacks, and grey for the kernel. */
const MODULE_HUES = [34, 205, 110, 270, 52, 172, 232, 80];

export const METHOD_TINTS: Record<StepMethod, Tint> = {
  eh_frame: [205, 70],
  debug_frame: [235, 65],
  pclntab: [178, 55],
  sframe: [110, 50],
  plt: [270, 55],
  runtime: [150, 60],
  signal: [305, 50],
  'frame-pointer': [80, 50],
  'kernel-fp': [150, 35],
  joined: AMBER,
  guess: AMBER,
  stopped: RED,
  kernel: GREY,
};

export const HEALTH_TINTS = { proven: GREEN, '? guessed': AMBER, '✗ broken': RED };

export function colourOf([hue, saturation]: Tint, isDark: boolean, shade = 3): string {
  return `hsl(${hue} ${saturation * (isDark ? 0.6 : 1)}% ${(isDark ? 28 : 76) + shade}%)`;
}

/** Neighbours of one colour differ a little, so that each can be told from the next. */
function shadeOf({ name, inlined }: FlameBox): number {
  let hash = 7;
  for (let at = 0; at < name.length; at++) hash = (hash * 31 + name.charCodeAt(at)) >>> 0;
  return (hash % 7) + (inlined ? 7 : 0);
}

function tinted<Box extends FlameBox>(tintOf: (box: Box) => Tint): BoxStyle<Box>['fill'] {
  return (box, isDark) => {
    const tint = box.kind === 'label' ? LABEL : box.kind === 'incomplete' ? RED : tintOf(box);
    return colourOf(tint, isDark, shadeOf(box));
  };
}

const neutral = (isDark: boolean): string => `hsl(0 0% ${isDark ? 20 : 91}%)`;

export const BY_MODULE: BoxStyle = {
  fill: tinted(({ kind, moduleRank }) =>
    kind === 'kernel' ? GREY : [MODULE_HUES[moduleRank % MODULE_HUES.length], 72],
  ),
};

export const BY_MATCH: BoxStyle = {
  fill: (box, isDark) =>
    box.matches ? colourOf([300, 70], isDark, shadeOf(box)) : neutral(isDark),
  mark: ({ matches }) => (matches ? '● ' : ''),
};

export const BY_METHOD: BoxStyle<TrustedBox> = {
  fill: tinted(({ trust }) => METHOD_TINTS[trust?.method ?? 'kernel']),
  mark: ({ trust }) => (trust?.method === 'guess' ? '? ' : trust?.method === 'stopped' ? '✗ ' : ''),
  note: ({ trust }) => (trust?.method ? ` · ${trust.method}` : ''),
};

/** A box takes the worst health that this share of its stacks have. */
const NOTABLE = 0.05;

function healthOf({ trust, total }: TrustedBox): keyof typeof HEALTH_TINTS {
  const { broken = 0, guessed = 0 } = trust ?? {};
  if (broken >= NOTABLE * total) return '✗ broken';
  return broken + guessed >= NOTABLE * total ? '? guessed' : 'proven';
}

export const BY_HEALTH: BoxStyle<TrustedBox> = {
  fill: tinted((box) => HEALTH_TINTS[healthOf(box)]),
  mark: (box) => /^[?✗] /.exec(healthOf(box))?.[0] ?? '',
};

/** Red where the cost grows, and blue where it shrinks. `describe` words a change for the label. */
export function byChange<Box>(
  changeOf: (box: Box) => Change,
  describe: (change: Change) => string,
): BoxStyle<Box> {
  return {
    fill(box, isDark) {
      const { before, after } = changeOf(box);
      const strength = Math.abs(after - before) / Math.max(before, after) || 0;
      const lightness = isDark ? 22 + 16 * strength : 92 - 22 * strength;
      return `hsl(${after > before ? 0 : 215} ${85 * Math.sqrt(strength)}% ${lightness}%)`;
    },
    mark(box) {
      const text = describe(changeOf(box));
      return text && `${text} `;
    },
  };
}
