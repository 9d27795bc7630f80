# The start of every package's nfpm file. Each continues the list of contents. Sources are in the staged installation.
name: ${PACKAGE}
version: ${VERSION}
arch: ${ARCH}
section: admin
priority: optional
maintainer: ${PACKAGER}
license: MIT AND GPL-2.0-or-later
contents:
  - {src: control/copyright, dst: "/usr/share/doc/${PACKAGE}/copyright"}
  - {src: control/changelog.gz, dst: "/usr/share/doc/${PACKAGE}/changelog.gz"}
