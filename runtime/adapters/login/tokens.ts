export interface Token {
  readonly value: string;
  readonly expiresAt: number;
}

export interface TokenSource {
  token(): Promise<string>;
  /** Says that the token was refused, so that the next one is new. */
  forget?(): void;
}

/** What a login may ask of the runtime's Google account. */
export interface LoginSources {
  readonly readSecret: (id: string) => Promise<string>;
  readonly googleToken: () => Promise<Token>;
  readonly googleEmail: () => Promise<string>;
  readonly timeoutMs: number;
}

/** A token that can stand in a header or a SASL message. An error about any other would quote it. */
export const TOKEN_TEXT = /^[\x21-\x7e]+$/;

/** The Kafka client logs in again at 80% of what a token has left, and must get a new one then. */
const SHARE_OF_LIFE_USED = 0.75;

/** Reuses a token for most of its life. Callers at the same time share one request. */
export class TokenCache {
  #current: Promise<string> | undefined;
  #renewAt = 0;

  get(request: () => Promise<Token>): Promise<string> {
    if (!this.#current || Date.now() >= this.#renewAt) this.#current = this.#renew(request);
    return this.#current;
  }

  forget(): void {
    this.#renewAt = 0;
  }

  async #renew(request: () => Promise<Token>): Promise<string> {
    const askedAt = Date.now();
    this.#renewAt = Number.POSITIVE_INFINITY;
    try {
      const { value, expiresAt } = await request();
      this.#renewAt = askedAt + (expiresAt - askedAt) * SHARE_OF_LIFE_USED;
      return value;
    } catch (error) {
      this.forget();
      throw error;
    }
  }
}
