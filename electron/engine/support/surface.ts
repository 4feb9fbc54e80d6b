/** Where this process's messages are read. A remedy names a flag on one, and a control on the other. */
export type Surface = 'command' | 'window';

let current: Surface = 'command';

export function setSurface(surface: Surface): void {
  current = surface;
}

/** For text that leaves the window, and should read as the command prints it. */
export function wordedForCommand<T>(write: () => T): T {
  const before = current;
  current = 'command';
  try {
    return write();
  } finally {
    current = before;
  }
}

export function forSurface<Words = string>(words: Record<Surface, Words>): Words {
  return words[current];
}

export function missingBinaryRemedy(): string {
  return forSurface({
    command: 'Put the original in a folder and pass --debug-dir or --sysroot.',
    window: 'Drop the original on the window.',
  });
}
