// How close a sound is to the clean one, whatever its level.

const WAV_HEADER_BYTES = 44;

/** The scale-invariant signal-to-distortion ratio in dB, of the 16-bit WAV files that the service writes. */
export async function cleanness(sound, clean) {
  const [heard, truth] = await Promise.all(
    [sound, clean].map(async (blob) => new Int16Array(await blob.slice(WAV_HEADER_BYTES).arrayBuffer())),
  );
  const dot = (first, second) => first.reduce((sum, sample, index) => sum + sample * (second[index] ?? 0), 0);
  const wanted = dot(heard, truth) ** 2 / dot(truth, truth);
  return 10 * Math.log10(wanted / (dot(heard, heard) - wanted));
}
