/** The version in package.json, which a deployed bundle cannot read. */
export const VERSION = '0.1.0';
