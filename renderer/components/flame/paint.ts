import type { FlameBox } from '../../../electron/api/contract.ts';

export const BOX_HEIGHT = 17;
const NARROWEST_LABEL = 22;

export interface Scene {
  boxes: FlameBox[];
  /** The samples that fill the width. */
  span: number;
  width: number;
  scrollTop: number;
  isDark: boolean;
  fill: (box: FlameBox, isDark: boolean) => string;
  selected: number | null;
  /** The selected sample's stack. */
  path: Set<number>;
}

function extent(scene: Scene, box: FlameBox): [left: number, width: number] {
  const scale = scene.width / scene.span;
  // The ancestors of a zoomed box are wider than the view.
  return [box.start * scale, Math.min(box.total, scene.span) * scale];
}

export function boxAt(scene: Scene, x: number, y: number): FlameBox | undefined {
  const depth = Math.floor((y + scene.scrollTop) / BOX_HEIGHT);
  return scene.boxes.find((box) => {
    const [left, width] = extent(scene, box);
    return box.depth === depth && left <= x && x < left + width;
  });
}

function hash(text: string): number {
  let value = 7;
  for (let at = 0; at < text.length; at++) value = (value * 31 + text.charCodeAt(at)) >>> 0;
  return value;
}

/** Red is kept for broken stacks, and grey for the kernel. */
const MODULE_HUES = [34, 205, 110, 270, 52, 172, 232, 80];

function lightnessOf(box: FlameBox, isDark: boolean): number {
  return (isDark ? 28 : 76) + (hash(box.name) % 7) + (box.inlined ? 9 : 0);
}

export function fillByModule(box: FlameBox, isDark: boolean): string {
  const lightness = lightnessOf(box, isDark);
  if (box.kind === 'incomplete') return `hsl(0 80% ${lightness}%)`;
  if (box.kind === 'kernel') return `hsl(215 10% ${lightness}%)`;
  const hue = MODULE_HUES[box.moduleRank % MODULE_HUES.length];
  return `hsl(${hue} ${isDark ? 42 : 72}% ${lightness}%)`;
}

export function fillByMatch(box: FlameBox, isDark: boolean): string {
  return box.matches
    ? `hsl(300 70% ${lightnessOf(box, isDark)}%)`
    : `hsl(0 0% ${isDark ? 20 : 91}%)`;
}

export function paint(canvas: HTMLCanvasElement, height: number, scene: Scene): void {
  const context = canvas.getContext('2d');
  if (context === null) return;
  canvas.width = scene.width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  const { color, fontFamily } = getComputedStyle(canvas);
  context.font = `11px ${fontFamily}`;
  context.strokeStyle = color;
  context.lineWidth = 2;
  // The font is monospaced, so a label is fitted without measuring it.
  const characterWidth = context.measureText('x').width;

  for (const box of scene.boxes) {
    const top = box.depth * BOX_HEIGHT - scene.scrollTop;
    if (top < -BOX_HEIGHT || top > height) continue;
    const [left, width] = extent(scene, box);
    const drawn = Math.max(width - 1, 0.6);
    context.fillStyle = scene.fill(box, scene.isDark);
    context.fillRect(left, top, drawn, BOX_HEIGHT - 1);
    context.fillStyle = color;
    if (scene.path.has(box.node)) context.fillRect(left, top, Math.min(2, drawn), BOX_HEIGHT - 1);
    if (box.node === scene.selected)
      context.strokeRect(left + 1, top + 1, drawn - 2, BOX_HEIGHT - 3);
    if (width < NARROWEST_LABEL) continue;
    const room = Math.floor((width - 8) / characterWidth);
    const label = box.name.length > room ? `${box.name.slice(0, room - 1)}…` : box.name;
    context.fillText(label, left + 5, top + 12);
  }
}
