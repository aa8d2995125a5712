export interface Token {
  readonly value: string;
  readonly expiresAt: number;
}

/** A token that can stand in a header or a SASL message. An error about any other would quote it. */
export const TOKEN_TEXT = /^[\x21-\x7e]+$/;

/** The Kafka client logs in again at 80% of what a token has left, and must get a new one then. */
const SHARE_OF_LIFE_USED = 0.75;

/** Reuses a token for most of its life. Callers at the same time share one request. */
export function cachedToken(request: () => Promise<Token>): () => Promise<string> {
  let current: Promise<string> | undefined;
  let renewAt = 0;
  async function renew(): Promise<string> {
    const askedAt = Date.now();
    renewAt = Number.POSITIVE_INFINITY;
    try {
      const { value, expiresAt } = await request();
      renewAt = askedAt + (expiresAt - askedAt) * SHARE_OF_LIFE_USED;
      return value;
    } catch (error) {
      renewAt = 0;
      throw error;
    }
  }
  return () => {
    if (!current || Date.now() >= renewAt) current = renew();
    return current;
  };
}
