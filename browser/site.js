/* exported site */

/** The widest domain for which this document may set a cookie; null on a host that has none, such as an address. */
function site() {
  const NAME = 'reprise-site';
  const labels = location.hostname.split('.');
  for (let count = 2; count <= labels.length && !/^\d+$/.test(labels[labels.length - 1]); count++) {
    const domain = labels.slice(-count).join('.');
    document.cookie = `${NAME}=1; domain=${domain}; max-age=10`;
    const accepted = document.cookie.includes(`${NAME}=`);
    document.cookie = `${NAME}=; domain=${domain}; max-age=0`;
    if (accepted) return domain;
  }
  return null;
}
