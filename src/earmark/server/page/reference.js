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
  requestInterceptor(request) {
    // It sends a field that was left blank as an empty one, which the service refuses for some.
    const form = request.body instanceof FormData ? request.body : new FormData();
    for (const [name, value] of [...form]) if (value === "") form.delete(name);
    return request;
  },
  plugins: [() => ({ wrapComponents: { responseBody: playable } })],
});
