import manifest from '../../../package.json' with { type: 'json' };

export const roostVersion: string = manifest.version;
