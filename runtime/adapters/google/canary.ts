const ROW = `SELECT '20260131' AS event_date,
  [STRUCT('wide' AS key, STRUCT(CAST(NULL AS STRING) AS string_value, -5164663614086310235 AS int_value) AS value),
    STRUCT('text' AS key, STRUCT('é "\\\\' AS string_value, CAST(NULL AS INT64) AS int_value) AS value)] AS event_params,
  [STRUCT([STRUCT('inner' AS key)] AS item_params)] AS items,
  CAST(NULL AS STRING) AS user_id,
  ARRAY<STRING>[] AS user_properties
FROM UNNEST([1, 2])`;

/** The doctor's two rows, or none. It reads no table, and so bills nothing. */
export const canaryQuery = (empty: boolean): string => (empty ? `${ROW} WHERE FALSE` : ROW);
