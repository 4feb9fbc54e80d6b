/** The truth about test/subjects/alternating.js. */
export const CALLERS = {
  rounds: 'main',
  red: 'rounds',
  redMiddle: 'red',
  redLeaf: 'redMiddle',
  blue: 'rounds',
  blueMiddle: 'blue',
  blueLeaf: 'blueMiddle',
  Point: 'blueMiddle',
  green: 'rounds',
  greenEach: 'green',
  greenLeaf: 'greenEach',
  yellow: 'rounds',
  yellowSteps: 'yellow',
};
