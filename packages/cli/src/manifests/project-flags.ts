import { aliased, type FlagValues, repeated, text } from '../flags.ts';

export const projectFlags = {
  envFile: repeated(text('file', "take a Compose file's variables from here, in place of .env")),
  profile: repeated(text('name', 'also run the Compose services of this profile')),
  projectName: aliased('p', text('name', "name a Compose project, in place of its folder's name")),
  projectDirectory: text('folder', "where a Compose file's relative paths start, in place of its folder"),
};

export type ProjectFlags = FlagValues<typeof projectFlags> & {
  /** Nothing is going to run, so an env file or a secret's file may be missing. */
  readonly toleratesMissingFiles?: boolean;
};

export const nodeFlag = text('node', 'the node for a Compose project, or for the volumes of claims');
