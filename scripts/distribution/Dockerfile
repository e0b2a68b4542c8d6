# Built by `npm run image`, which supplies roost/. See docs/install.md.
ARG BASE=debian:trixie-slim
FROM $BASE

# An agent routes with nft, iptables and ip, and fetches artifacts with git. Several servers need etcd.
ARG PACKAGES="ca-certificates etcd-server git iproute2 iptables nftables"
RUN if [ -n "$PACKAGES" ]; then \
      apt-get update && \
      DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $PACKAGES && \
      rm -rf /var/lib/apt/lists/*; \
    fi

COPY roost /usr/local/lib/roost
ENV PATH=/usr/local/lib/roost/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
EXPOSE 4646
ENTRYPOINT ["/usr/local/lib/roost/bin/roost"]
CMD ["server"]
