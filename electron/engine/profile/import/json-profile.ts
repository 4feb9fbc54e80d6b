/** What the profiles in JSON share: parsing within the limits, and checking their shape. */
import * as z from 'zod/mini';
import { errorText, UserError } from '../../support/errors.ts';
import { requireModestJson } from '../../support/json.ts';
import { LIMITS } from '../../support/limits.ts';

export type JsonObject = Record<string, unknown>;

/** An old `.cpuprofile` nests an object and a list for each call. */
const NESTED_CALLS = {
  ...LIMITS.jsonDepth,
  most: 2 * LIMITS.treeDepth.most + LIMITS.jsonDepth.most,
};

/** The text starts with a brace. */
export function parseJsonProfile(bytes: Buffer, name: string): JsonObject {
  requireModestJson(bytes, name, bytes.includes('"head"') ? NESTED_CALLS : undefined);
  try {
    return JSON.parse(bytes.toString()) as JsonObject;
  } catch (error) {
    throw new UserError(
      `${name} is JSON that is truncated or damaged (${errorText(error)}).`,
      'Copy it again.',
    );
  }
}

/** Parsing with the schema would copy it all, and describe every one of millions of faults. */
export function shaped<Schema extends z.ZodMiniObject>(
  json: unknown,
  schema: Schema,
  refusal: (fault: string) => UserError,
): z.infer<Schema> {
  const fields = (json ?? {}) as JsonObject;
  const fault = Object.entries(schema.shape).find(([key, part]) => !z.validate(part, fields[key]));
  if (fault) throw refusal(`\`${fault[0]}\` is missing or malformed`);
  return json as z.infer<Schema>;
}
