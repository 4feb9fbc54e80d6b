/** Monaco, cut down to a viewer of assembly and source. It is loaded when first needed. */
import * as monaco from 'monaco-editor/editor';
import 'monaco-editor/features/codicon/register';
import 'monaco-editor/features/find/register';
import 'monaco-editor/languages/definitions/cpp/register';
import 'monaco-editor/languages/definitions/go/register';
import 'monaco-editor/languages/definitions/java/register';
import 'monaco-editor/languages/definitions/javascript/register';
import 'monaco-editor/languages/definitions/python/register';
import 'monaco-editor/languages/definitions/rust/register';
import EditorWorker from 'monaco-editor/editor/editor.worker?worker';

self.MonacoEnvironment = { getWorker: () => new EditorWorker() };

monaco.languages.register({ id: 'assembly' });
monaco.languages.setMonarchTokensProvider('assembly', {
  tokenizer: {
    root: [
      [/;.*$/, 'comment'],
      [/^\S+/, 'keyword'],
      [/#?-?(0x[0-9a-f]+|\d+)\b/, 'number'],
      [/[a-z]\w*/, 'identifier'],
    ],
  },
});

monaco.editor.defineTheme('unspool-dark', {
  base: 'vs-dark',
  inherit: true,
  rules: [{ token: 'comment', foreground: '8fc27a' }],
  colors: { 'editor.background': '#1b1f24', 'editorLineNumber.foreground': '#98a4b1' },
});
monaco.editor.defineTheme('unspool-light', {
  base: 'vs',
  inherit: true,
  rules: [],
  colors: { 'editorLineNumber.foreground': '#5c6773' },
});

export interface ViewerLine {
  margin: string;
  text: string;
}

export class CodeViewer {
  private readonly editor: monaco.editor.IStandaloneCodeEditor;
  private readonly marks: monaco.editor.IEditorDecorationsCollection;
  private markedLine = -1;

  constructor(element: HTMLElement, onPick: (line: number) => void) {
    this.editor = monaco.editor.create(element, {
      readOnly: true,
      domReadOnly: true,
      automaticLayout: true,
      minimap: { enabled: false },
      fontFamily: getComputedStyle(document.documentElement).getPropertyValue('--mono'),
      fontSize: 11.5,
      lineHeight: 20,
      lineDecorationsWidth: 12,
      folding: false,
      renderLineHighlight: 'none',
      scrollBeyondLastLine: false,
      overviewRulerLanes: 0,
      scrollbar: { verticalScrollbarSize: 8, horizontalScrollbarSize: 8 },
    });
    this.marks = this.editor.createDecorationsCollection();
    let { height } = this.editor.getLayoutInfo();
    this.editor.onDidLayoutChange((layout) => {
      if (layout.height === height) return;
      height = layout.height;
      // The editor's own viewport learns of its new size after this event.
      queueMicrotask(() => this.revealMark());
    });
    this.editor.onDidChangeCursorPosition(({ source, position }) => {
      if (source === 'mouse' || source === 'keyboard') onPick(position.lineNumber - 1);
    });
  }

  setDark(isDark: boolean): void {
    monaco.editor.setTheme(isDark ? 'unspool-dark' : 'unspool-light');
  }

  show(lines: ViewerLine[], language: string): void {
    // Monaco writes the margin as HTML. Ours holds only numbers and rules, never a name.
    const margins = lines.map(({ margin }) =>
      margin.replace(/[^\w+().% -]/g, '').replaceAll(' ', '\u00a0'),
    );
    this.editor.updateOptions({
      lineNumbers: (number) => margins[number - 1] ?? '',
      lineNumbersMinChars: (margins.at(0)?.length ?? 0) + 1,
    });
    const model = this.editor.getModel();
    if (model) monaco.editor.setModelLanguage(model, language);
    const content = lines.map(({ text }) => text.replace(/[\r\n\u2028\u2029]/g, ' ')).join('\n');
    // While a recording grows only the margin changes, and the view must stay where it is.
    if (content === this.editor.getValue()) return;
    this.editor.setValue(content);
    this.markedLine = -1;
  }

  mark(line: number, flagged: number[]): void {
    const rangeOf = (index: number): monaco.Range => new monaco.Range(index + 1, 1, index + 1, 1);
    const current = {
      isWholeLine: true,
      className: 'current-line-mark',
      marginClassName: 'current-line-mark',
    };
    this.marks.set([
      ...flagged.map((index) => ({
        range: rangeOf(index),
        options: { marginClassName: 'flagged-line-mark' },
      })),
      ...(line < 0 ? [] : [{ range: rangeOf(line), options: current }]),
    ]);
    if (line < 0 || line === this.markedLine) return;
    this.markedLine = line;
    this.editor.layout();
    if (!this.editor.hasTextFocus()) this.editor.setPosition({ lineNumber: line + 1, column: 1 });
    this.revealMark();
  }

  revealMark(): void {
    if (this.markedLine < 0) return;
    const { Immediate } = monaco.editor.ScrollType;
    this.editor.revealLineInCenterIfOutsideViewport(this.markedLine + 1, Immediate);
  }

  dispose(): void {
    this.editor.dispose();
  }
}
