# From the top of the repository: docker build -f deploy/Dockerfile -t jurybox .
FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/jurybox \
 && /opt/jurybox/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[production,s3,parquet]"

FROM python:3.11-slim-bookworm
# git and bubblewrap are for the harness. The font lets charts measure their labels.
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap fonts-liberation git \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --no-create-home --home-dir /tmp jurybox \
 && install -d -o jurybox -g jurybox -m 700 /data
COPY --from=build /opt/jurybox /opt/jurybox
ENV PATH=/opt/jurybox/bin:$PATH JURYBOX_DATA_DIR=/data PYTHONUNBUFFERED=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
USER 10001
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["jurybox"]
CMD ["serve", "--host", "0.0.0.0"]
