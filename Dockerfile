# `make image-check` carries out these steps without Docker, and tries the result.

# Before 3.51.3, SQLite can corrupt a database that two processes write to (sqlite.org/wal.html,
# "The WAL-Reset Bug"). Debian's is older, so the library comes from conda-forge.
FROM mambaorg/micromamba:2 AS sqlite
RUN micromamba create -y -p /tmp/conda -c conda-forge --no-deps libsqlite=3.54.1 \
 && install -D /tmp/conda/lib/libsqlite3.so.0 /tmp/sqlite/libsqlite3.so.0

FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY service service
COPY migrations migrations
RUN python -m venv /opt/pukeko \
 && /opt/pukeko/bin/pip install --no-cache-dir -c constraints.txt '.[dask]'

FROM python:3.11-slim-bookworm
# The libraries are those that pygraphviz's wheel expects of the system. The fonts are for labels,
# in other scripts than Latin too. The wheel's older fontconfig would log a warning about the sample.
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
    libexpat1 libglib2.0-0 libx11-6 libxext6 libxrender1 \
    fontconfig fonts-dejavu-core fonts-wqy-microhei \
 && rm -rf /var/lib/apt/lists/* /usr/share/fontconfig/conf.avail/05-reset-dirs-sample.conf
COPY --from=sqlite --chown=0:0 /tmp/sqlite /opt/sqlite
RUN echo /opt/sqlite > /etc/ld.so.conf.d/00-sqlite.conf \
 && ldconfig \
 && python -c 'import sqlite3; assert sqlite3.sqlite_version_info >= (3, 51, 3)'
COPY --from=build /opt/pukeko /opt/pukeko
ENV PATH=/opt/pukeko/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/pukeko \
    PUKEKO_HOST=0.0.0.0 \
    PUKEKO_DATABASE=sqlite:////data/pukeko.db
# A new volume takes the mode of /data, and the container may be run under any user id.
RUN useradd --uid 10001 --create-home pukeko \
 && install -d -o pukeko /var/cache/pukeko \
 && install -d -o pukeko -m 1777 /data
USER 10001
WORKDIR /data
# Kernels are compiled for this machine's kind of processor. On another kind, the server compiles
# them again in the background.
RUN pukeko compile
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import os, sys, http.client as h; p = os.getenv('PUKEKO_PORT', ''); c = h.HTTPConnection('127.0.0.1', int(p) if p.isdigit() else 8000); c.request('GET', '/ready'); sys.exit(c.getresponse().status != 200)"]
CMD ["pukeko", "serve"]
