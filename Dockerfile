FROM python:3.14-slim

COPY pyproject.toml README.md LICENSE /tmp/earmark/
COPY src /tmp/earmark/src
RUN pip install --no-cache-dir "/tmp/earmark[server,wyoming]" && rm -r /tmp/earmark
RUN useradd --uid 1000 --create-home earmark && install -d -o earmark -m 700 /data

USER 1000
ENV EARMARK_DB=/data/voices.db EARMARK_CACHE=/data/cache
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["earmark"]
# It refuses to start without EARMARK_TOKEN, as this address is open to other machines.
CMD ["serve", "--host", "0.0.0.0"]
