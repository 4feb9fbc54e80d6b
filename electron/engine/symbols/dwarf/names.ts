import { demangle } from '../names/demangle.ts';
import { Attribute } from './abbreviations.ts';
import { LONGEST_CHAIN } from './cxx-entries.ts';
import { cxxFunctionName } from './cxx-names.ts';
import { Declaration, referredTo } from './declarations.ts';
import type { Entry } from './entries.ts';
import type { Unit } from './unit.ts';

/** C++, and its editions from 2003 to 2023. */
const CXX_LANGUAGES = [0x04, 0x19, 0x1a, 0x21, 0x2a, 0x2b, 0x3a];
const CLONE_SUFFIXES = / \[clone .*|(?<=^\w{1,256})\..*/s;

/** The declaration or abstract function that an entry completes. It may be the same Entry, moved. */
function originOf(entry: Entry): Entry | undefined {
  const target = entry.value(Attribute.origin);
  if (target === undefined) return undefined;
  const place = referredTo(entry.unit, entry.form(Attribute.origin), target);
  return place?.[0].entryAt(place[1]);
}

/** The line at which a function is defined, or 0. */
export function startLineOf(first: Entry): number {
  let entry: Entry | undefined = first;
  for (let count = 0; entry && count < LONGEST_CHAIN; count++, entry = originOf(entry)) {
    const line = entry.value(Attribute.startLine);
    if (line !== undefined) return line > 0 && line < 2 ** 31 ? line : 0;
  }
  return 0;
}

const languageOf = ({ root }: Unit): number | undefined => root.value(Attribute.language);

/**
 * The linkage name has the scopes and the parameters, so it is preferred wherever it is. Without
 * one, a C++ function is named as its copy that was not inlined is, so that the two are one row.
 */
export function functionName(first: Entry, symbolOfCopy: () => string | undefined): string | null {
  const { unit, start } = first;
  let declaredIn = unit;
  let plain: string | undefined;
  let entry: Entry | undefined = first;
  for (let count = 0; entry && count < LONGEST_CHAIN; count++) {
    const linkage = entry.text(Attribute.linkageName);
    if (linkage !== undefined) return demangle(linkage);
    plain ??= entry.text(Attribute.name);
    declaredIn = entry.unit;
    entry = originOf(entry);
  }
  const language = languageOf(declaredIn) ?? languageOf(unit) ?? 0;
  if (plain === undefined || !CXX_LANGUAGES.includes(language)) return plain ?? null;
  const symbol = symbolOfCopy()?.replace(CLONE_SUFFIXES, '');
  // The linker may have folded the copy into another function.
  if (symbol?.includes(plain.replace(/<.*/, ''))) return symbol;
  return cxxFunctionName(Declaration.at(unit, start));
}
