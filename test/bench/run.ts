/** npm run bench [-- SUITE[:PART,…]…]. docs/figures.md has the method and the results. */
import setUpScratch from '../support/scratch-setup.ts';
import advice from './advice.ts';
import bigGo from './big-go.ts';
import completeness from './completeness.ts';
import deep from './deep.ts';
import ebpf from './ebpf.ts';
import endurance from './endurance.ts';
import growth from './growth.ts';
import java from './java.ts';
import javascript from './javascript.ts';
import profiles from './profiles.ts';
import python from './python.ts';
import recording from './recording.ts';
import report from './report.ts';
import scaling from './scaling.ts';
import symbols from './symbols.ts';
import tables from './tables.ts';
import truth from './truth/truth.ts';
import waiting from './waiting.ts';
import workbench from './workbench.ts';

const suites = {
  completeness,
  deep,
  truth,
  tables,
  'big-go': bigGo,
  symbols,
  report,
  scaling,
  profiles,
  growth,
  recording,
  ebpf,
  waiting,
  python,
  java,
  javascript,
  advice,
  workbench,
  endurance,
};
// That one takes over ten minutes, and so runs only when it is named.
const usual = Object.keys(suites).filter((name) => name !== 'endurance');
const asked = process.argv.length > 2 ? process.argv.slice(2) : usual;
const chosen = asked.map((each) => each.split(/[:,]/));
const unknown = chosen.map(([name]) => name).find((name) => !Object.hasOwn(suites, name));
if (unknown) {
  console.error(`There is no suite "${unknown}". Choose from: ${Object.keys(suites).join(', ')}`);
  process.exit(2);
}

const cleanUp = setUpScratch();
try {
  for (const [name, ...parts] of chosen) {
    console.log(name);
    await suites[name](parts);
  }
} finally {
  cleanUp();
}
