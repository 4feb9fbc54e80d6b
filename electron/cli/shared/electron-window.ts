import { hasDisplay } from '../../engine/support/environment.ts';
import { typedCommand } from '../../engine/support/installation.ts';
import { electronBinary } from './electron-binary.ts';
import { sandboxObstacle } from './electron-sandbox.ts';

export interface WindowObstacle {
  obstacle: string;
  fix: string | null;
  lacksBinary?: true;
}

export function findWindow(): { executable: string } | WindowObstacle {
  if (!hasDisplay()) {
    return {
      obstacle: 'There is no display.',
      fix: 'Run it on a desktop, or forward the port: ssh -L PORT:127.0.0.1:PORT HOST',
    };
  }
  if (process.getuid?.() === 0) {
    return { obstacle: 'The window never runs as root.', fix: 'Run it as an ordinary user.' };
  }
  const executable = electronBinary();
  if (executable === undefined) {
    return {
      obstacle: "Electron's binary is not downloaded yet.",
      fix: `Run \`${typedCommand()}\`, which downloads it.`,
      lacksBinary: true,
    };
  }
  const refusal = sandboxObstacle(executable);
  return refusal ? { obstacle: refusal.reason, fix: refusal.remedy } : { executable };
}
