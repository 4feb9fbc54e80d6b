const MOST_ANSWERS = 8192;
/** For answers by function: a compiler's profile has tens of thousands in one library. */
export const MOST_FUNCTIONS = 1 << 16;

/** The same function, keeping its recent answers. */
export function memoized<Answer, Key = number>(
  find: (key: Key) => Answer,
  most = MOST_ANSWERS,
): (key: Key) => Answer {
  const answers = new Map<Key, Answer>();
  return (key) => {
    let answer = answers.get(key);
    if (answer === undefined) {
      if (answers.size === most) answers.clear();
      answers.set(key, (answer = find(key)));
    }
    return answer;
  };
}
