import { readFileSync } from 'node:fs';
import { RoostError } from '@roost/shared/errors';
import { type JobFileInput, readJobFile } from '../read-job-file.ts';

export function fixture(name: string) {
  return readFileSync(new URL(`../fixtures/${name}`, import.meta.url), 'utf8');
}

export function read(text: string, options: Partial<JobFileInput> = {}) {
  return readJobFile({ file: 'job.hcl', text, ...options });
}

export function failureOf(text: string, options: Partial<JobFileInput> = {}) {
  try {
    read(text, options);
  } catch (error) {
    if (error instanceof RoostError) return error;
    throw error;
  }
  throw new Error('The file was accepted.');
}

/** Each error as "line:column message hint". */
export function errorsOf(text: string, options: Partial<JobFileInput> = {}) {
  const error = failureOf(text, options);
  return [error, ...error.others].map(summarize);
}

export function noticesOf(text: string, options: Partial<JobFileInput> = {}) {
  return read(text, options).notices.map(summarize);
}

function summarize({ place, message, hint }: any) {
  return [place && `${place.line}:${place.column}`, message, hint].filter(Boolean).join(' ');
}
