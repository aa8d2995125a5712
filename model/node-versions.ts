/**
 * A security fix in these releases makes node-fetch 2, which Google's Storage SDK uses, take
 * complete replies for broken ones. `engines` in package.json leaves out the same.
 */
export const breaksGoogleSdk = (version: string): boolean =>
  /^(?:22\.23\.0|24\.17(?:\.\d+)?|26\.3\.[1-9]\d*)$/.test(version);

export const NODE_REMEDY = 'use Node 22.23.1, 24.18.0, 26.4.0 or a later release of the same line';
