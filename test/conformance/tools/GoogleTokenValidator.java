import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.security.auth.callback.Callback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.internals.secured.BasicOAuthBearerToken;

/** Stands in for Google's broker, which is not public. It takes the access token "of-" + sub. */
public class GoogleTokenValidator implements AuthenticateCallbackHandler {
  public void handle(Callback[] callbacks) throws IOException {
    for (Callback callback : callbacks) {
      if (callback instanceof OAuthBearerValidatorCallback validation) validate(validation);
    }
  }

  private static void validate(OAuthBearerValidatorCallback validation) throws IOException {
    String token = validation.tokenValue();
    String[] parts = token.split("\\.");
    JsonNode claims = new ObjectMapper().readTree(decode(parts[1]));
    String account = claims.get("sub").asText();
    long expiresAt = claims.get("exp").asLong() * 1000;
    if (decode(parts[2]).equals("of-" + account)) {
      validation.token(new BasicOAuthBearerToken(token, Set.of("kafka"), expiresAt, account, null));
    } else {
      validation.error("invalid_token", null, null);
    }
  }

  private static String decode(String part) {
    return new String(Base64.getUrlDecoder().decode(part));
  }

  public void configure(Map<String, ?> config, String mechanism, List<AppConfigurationEntry> jaas) {}

  public void close() {}
}
