import type Snowflake from 'snowflake-sdk';

/** Loads the driver on first use, so that an idle wake-up never pays for it. */
export async function loadDriver(): Promise<typeof Snowflake> {
  // Read once, at import; without them the driver probes every cloud's metadata address.
  process.env.SNOWFLAKE_DISABLE_PLATFORM_DETECTION = 'true';
  process.env.SNOWFLAKE_DISABLE_MINICORE = 'true';
  process.env.SF_TELEMETRY_DISABLE_CONNECTION_SHAPE = 'true';
  const { default: driver } = await import('snowflake-sdk');
  // By default it writes a log file, and evaluates a VARIANT that is not JSON as code.
  driver.configure({ logLevel: 'OFF', jsonColumnVariantParser: JSON.parse });
  return driver;
}
