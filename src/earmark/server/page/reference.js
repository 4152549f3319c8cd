// The API's reference. Swagger UI plays an audio answer by asking for its address again, which a POST does not allow.

const addresses = new WeakMap();

const playable = (Original, { React }) => (properties) => {
  const { content, contentType } = properties;
  if (!contentType?.startsWith("audio/")) return React.createElement(Original, properties);
  if (!addresses.has(content)) addresses.set(content, URL.createObjectURL(content));
  return React.createElement(Original, { ...properties, url: addresses.get(content) });
};

SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#reference",
  deepLinking: true,
  plugins: [() => ({ wrapComponents: { responseBody: playable } })],
});
