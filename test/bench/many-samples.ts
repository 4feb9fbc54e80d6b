/** Inputs of any length, made by repeating the samples of a real recording. */
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { writeCapture } from '../support/captures.ts';
import { FIXED_COPY, recordCommand } from '../support/cli.ts';
import { PerfType } from '../support/containers.ts';
import { briefly, open, perfRecord } from '../support/imports.ts';
import { cpython, scratchPath } from '../support/machine.ts';
import { compile, subjectPath } from '../support/subjects.ts';

const INTERVAL_NS = 1e6;
const END_OF_ROUND = Buffer.from([68, 0, 0, 0, 0, 0, 8, 0]);
/** In a sample, after the header, the address and the thread. */
const TIME_AT = 24;

/** Where a test would be skipped, a benchmark fails. */
const NO_SKIPPING = {
  skip(reason) {
    throw new Error(reason);
  },
};

export function busyPython(seconds) {
  return [cpython(), subjectPath('busy.py'), String(seconds)];
}

let recorded;

/** A capture of CPython with this many samples, dealt in turn to this many threads, which every release can open. Returns its path. */
export async function repeatedCapture(count, threads = 1) {
  recorded ??= await recordCommand(busyPython(5), FIXED_COPY);
  using capture = open(recorded);
  const samples = capture.samples();
  return writeCapture(capture.start, (writer) => {
    for (const event of capture.history) {
      if (!['start', 'end', 'embedding'].includes(event.type)) writer.addEvent(event);
    }
    for (let index = 0; index < count; index++) {
      const sample = samples.at(index % capture.sampleCount);
      const { time, tid } = sample;
      sample.time = capture.end.time + index * INTERVAL_NS;
      sample.tid += index % threads;
      writer.addSample(sample);
      Object.assign(sample, { time, tid });
    }
  });
}

/** A perf.data for each count. To spare the disk, these are of a C program with a small stack. */
export function repeatedPerfData(counts) {
  const flags = '-F 4999 --call-graph dwarf,1024 --buildid-mmap -o -';
  const bytes = readFileSync(perfRecord(NO_SKIPPING, flags, briefly(compile('chain.c'))));
  const [samples, others] = [[], [bytes.subarray(0, 16)]];
  for (let at = 16; at < bytes.length;) {
    const record = bytes.subarray(at, (at += bytes.readUInt16LE(at + 6)));
    (record.readUInt32LE() === PerfType.sample ? samples : others).push(record);
  }
  const end = samples.at(-1).readBigUInt64LE(TIME_AT);
  return counts.map((count) => {
    const path = scratchPath('repeated.data');
    const fd = openSync(path, 'w');
    writeFileSync(fd, Buffer.concat(others));
    for (let done = 0; done < count; done += samples.length) {
      const round = samples.slice(0, count - done);
      round.forEach((sample, index) =>
        sample.writeBigUInt64LE(end + BigInt((done + index) * INTERVAL_NS), TIME_AT),
      );
      writeFileSync(fd, Buffer.concat([...round, END_OF_ROUND]));
    }
    closeSync(fd);
    return path;
  });
}
