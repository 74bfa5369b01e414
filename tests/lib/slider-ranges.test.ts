// The core alone says which values a stage takes. What a reader can set must lie within them.
import { inspect } from "nextword";
import { expect, test } from "vitest";
import { DEFAULTS, NUMBERS, SAMPLER_KEYS, samplingOptions } from "../../web/elements/state/settings.ts";

test.each(SAMPLER_KEYS.filter((key) => key !== "order"))("the sampler takes both ends of %s", async (key) => {
  const { min, max, limit = max } = NUMBERS[key];
  for (const value of [min, limit]) {
    const options = samplingOptions({ ...DEFAULTS, dry: 1, [key]: value });
    await expect(inspect([2, 1, 0], options)).resolves.toHaveProperty("chosen");
  }
});
