/** The only skips that CI accepts. `note` is matched against what the test said as it skipped. */
const ANYWHERE = [
  {
    note: /^left to `npm run test:fuzz`$/,
    because: 'These limits are slow to reach, and have a run of their own.',
  },
  {
    note: /^There is no display\.$/,
    because:
      "The real window needs a display and Electron's binary. GitHub's window jobs have both.",
  },
  {
    note: /^needs the shared /,
    because: 'Public test data is not kept in the repository.',
  },
];

const ON_GITHUB = [
  {
    note: /^needs (the (oldest|current) Go('s pprof)?|binutils for SFrame version \d|the (21|current) JDK|the (22|current) Node|the current perf|CPython 3\.\d+t?)$/,
    because: 'These releases come through micromamba, which the image lacks.',
  },
  {
    note: /^needs rustc$/,
    because: 'The image has no Rust, and the set-up installs none.',
  },
  {
    note: /^needs cores to be written where programs run$/,
    because: "The host's core_pattern pipes cores to its crash reporter.",
  },
  {
    note: /^needs root\b/,
    because: 'A runner may be an ordinary user.',
  },
];

const allowed = [...ANYWHERE, ...(process.env.GITHUB_ACTIONS ? ON_GITHUB : [])];

/** Names the skips that are not allowed, and returns whether there were any. Only CI is judged. */
export function reportUnlisted(skips) {
  if (!process.env.CI) return false;
  const unlisted = skips.filter(({ note = '' }) => !allowed.some((each) => each.note.test(note)));
  for (const { name, note } of unlisted) {
    console.error(`Unlisted skip: ${name} (${note ?? 'it gives no reason'})`);
  }
  if (unlisted.length === 0) return false;
  console.error('Make these run, or list each with its reason in test/skips/allowed.ts.');
  return true;
}
